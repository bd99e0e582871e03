#include "subject/machine.h"

#include "base/json.h"

namespace assay {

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
  return json;
}

}  // namespace assay
