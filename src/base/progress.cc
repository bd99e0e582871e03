#include "base/progress.h"

#include <fmt/format.h>

namespace assay {

void Progress::advance() {
  ++done_;
  if (silence_.seconds() < period_) return;
  silence_ = {};
  fmt::print(stderr, "assay: {} of {} {}\n", done_, total_, unit_);
}

}  // namespace assay
