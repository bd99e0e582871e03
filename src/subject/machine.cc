#include "subject/machine.h"

#include "base/hash.h"
#include "base/json.h"

namespace assay {

Machine with_card(Machine machine, const Card& card) {
  machine.id = content_hash(machine.id + card.name + std::to_string(card.multiprocessors)).substr(0, machine.id.size());
  machine.card = card;
  return machine;
}

Json machine_json(const Machine& machine) {
  Json json;
  json["id"] = machine.id;
  json["architecture"] = machine.architecture;
  json["cpu"] = machine.cpu;
  json["physical_cores"] = machine.physical_cores;
  json["logical_cores"] = machine.logical_cores;
  json["flags"] = machine.flags;
  json["cache_bytes"] = Json::object();
  for (const CpuCache& cache : machine.caches) json["cache_bytes"][cache.name] = cache.bytes;
  json["memory_bytes"] = machine.memory_bytes;
  json["kernel"] = machine.kernel;
  json["hugepages"] = machine.hugepages;
  if (const std::optional<Card>& card = machine.card) {
    json["gpu"] = {{"name", card->name},
                   {"compute_capability", card->capability / 10.0},
                   {"multiprocessors", card->multiprocessors},
                   {"clock_hertz", card->clock_hertz},
                   {"memory_bytes", card->memory_bytes},
                   {"memory_rate", card->memory_rate},
                   {"cache_bytes", card->cache_bytes},
                   {"cuda", card->cuda_version}};
  }
  return json;
}

}  // namespace assay
