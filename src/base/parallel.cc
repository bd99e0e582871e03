#include "base/parallel.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

namespace assay {

void for_each_block(std::int64_t count, std::int64_t size,
                    const std::function<void(std::int64_t, std::int64_t)>& body) {
  if (count == 0) return;
  if (count <= size) return body(0, count);
  // Otherwise a thread that waits here could take up another case, which would inherit its precision.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::int64_t{0}, (count + size - 1) / size,
                      [&](std::int64_t block) { body(block * size, std::min(count, (block + 1) * size)); });
  });
}

}  // namespace assay
