#include "exam/memory_need.h"

#include "base/error.h"
#include "host/memory.h"
#include "program/expansion.h"
#include "reference/fast_answer.h"

namespace assay {

void require_memory(const Program& program, const std::vector<Check>& checks) {
  constexpr double gigabyte = 1e9;
  const double usable = usable_memory();
  const Program simple = expanded(program);
  for (const Check check : checks) {
    const double needed = fast_memory(simple, check);
    if (needed <= usable) continue;
    throw InputError("checking its {} needs about {:.1f} GB of memory, and this machine has {:.1f} GB", name_of(check),
                     needed / gigabyte, usable / gigabyte);
  }
}

}  // namespace assay
