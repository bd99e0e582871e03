#include "bench/card_limits.h"

#include <algorithm>
#include <map>

namespace assay {
namespace {

// Multiply-adds that a multiprocessor does in a cycle, with its tensor cores where they serve.
struct Throughput {
  double float64;
  double float32;
  double tf32;
};

Throughput throughput_of(int capability) {
  static const std::map<int, Throughput> known{{70, {32, 64, 0}},      {75, {2, 64, 0}},    {80, {64, 64, 512}},
                                               {86, {2, 128, 256}},    {89, {2, 128, 256}}, {90, {128, 128, 1024}},
                                               {100, {64, 128, 2048}}, {120, {2, 128, 256}}};
  constexpr Throughput above_all{256, 256, 4096};
  return known.contains(capability) ? known.at(capability) : above_all;
}

}  // namespace

double flop_rate_of(const Card& card, bool has_tf32) {
  const Throughput each = throughput_of(card.capability);
  const double single = std::max(each.float32, has_tf32 ? each.tf32 : 0);
  // A single-precision operation counts half in a workload's demand.
  return 2 * std::max(each.float64, single / 2) * card.multiprocessors * card.clock_hertz;
}

double bandwidth_of(const Card& card, double bytes) {
  constexpr double line_bytes = 128;
  const double from_cache = line_bytes * card.multiprocessors * card.clock_hertz;
  const double uncached = bytes - static_cast<double>(card.cache_bytes);
  return uncached > 0 ? std::min(from_cache, card.memory_rate * bytes / uncached) : from_cache;
}

}  // namespace assay
