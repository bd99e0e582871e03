#pragma once

#include "base/parallel.h"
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
  for_each_block(static_cast<std::int64_t>(count), 1, [&](std::int64_t i, std::int64_t /*end*/) {
    const Precision precision(bits);
    body(static_cast<std::size_t>(i));
  });
}

}  // namespace assay
