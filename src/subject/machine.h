#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "subject/card.h"

namespace assay {

struct CpuCache {
  // "L1d", "L1i", "L2" or "L3".
  std::string name;
  std::int64_t bytes = 0;
};

// What a time depends on. It holds no host name.
struct Machine {
  // Twelve hexadecimal digits of the hardware alone, so that an upgrade of the kernel keeps them.
  std::string id;
  std::string architecture;
  std::string cpu;
  // Among the CPUs that this process may use.
  int physical_cores = 0;
  int logical_cores = 0;
  // The instruction sets by which libraries choose kernels.
  std::vector<std::string> flags;
  std::vector<CpuCache> caches;
  std::int64_t memory_bytes = 0;
  std::string kernel;
  // Transparent huge pages: "always", "madvise", "never", or empty where unknown.
  std::string hugepages;
  // A run holds it only where a subject runs on it.
  std::optional<Card> card;
};

Machine machine_profile();
// With an id of its own, since times depend on the card.
Machine with_card(Machine machine, const Card& card);
Json machine_json(const Machine& machine);

// The CPUs that this process may use. One of each physical core comes first, so that a prefix shares no core.
std::vector<int> usable_cpus();

}  // namespace assay
