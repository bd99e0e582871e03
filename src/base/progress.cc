#include "base/progress.h"

#include <fmt/format.h>

namespace assay {

void Progress::advance() {
  ++done_;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < std::chrono::seconds(10)) return;
  last_ = now;
  fmt::print(stderr, "assay: {} of {} {}\n", done_, total_, unit_);
}

}  // namespace assay
