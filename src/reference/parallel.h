#pragma once

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include "wide/wide.h"

namespace assay {

// Calls `body` on each number below `count`, at the caller's precision, and on all cores if there is enough work.
// `work` is the multiply-adds in one call.
template <class Body>
void for_each_evaluation(std::size_t count, double work, Body body) {
  constexpr double least_shared_work = 2e4;
  if (work * static_cast<double>(count) < least_shared_work) {
    for (std::size_t i = 0; i < count; ++i) body(i);
    return;
  }
  const int bits = Precision::bits();
  // Otherwise a thread that waits here could take up another case, which would inherit this precision.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, count, [&](std::size_t i) {
      const Precision precision(bits);
      body(i);
    });
  });
}

}  // namespace assay
