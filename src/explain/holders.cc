#include "explain/holders.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace assay {
namespace {

constexpr double notable = 0.25;

// A Rust symbol starts with its crate, and lies in a program. Any other function is known by its shared library.
std::string home_of(const std::string& name, const std::string& file) {
  const std::size_t start = name.find_first_not_of("<&");
  const std::size_t end = name.find("::");
  const bool is_in_library = file.find(".so") != std::string::npos;
  if (is_in_library || end == std::string::npos || name.find_first_of(" <([", start) < end) return file;
  return name.substr(start, end - start);
}

// The interpreter, the runtime and our own worker are no part of the library.
bool is_library_code(const std::string& name, const std::string& home) {
  constexpr std::array crates{"std", "core", "alloc", "hashbrown"};
  constexpr std::array starts{"libc.", "libc-", "libstdc++", "libgcc", "ld-linux", "libpython", "python", "assay", "["};
  return !home.empty() && !name.starts_with('[') && std::ranges::count(crates, home) == 0 &&
         std::ranges::none_of(starts, [&](const char* start) { return home.starts_with(start); });
}

}  // namespace

std::vector<SampledFunction> library_functions_in(const Stacks& stacks, const FrameFiles& files) {
  constexpr double least_share = 0.1;
  constexpr std::size_t most_kept = 48;
  struct Counts {
    SampledFunction function;
    // The sum over its samples of the frames below it.
    double depth = 0;
  };
  std::map<std::string, Counts> counts;
  double all = 0;
  for (const auto& [stack, samples] : stacks) {
    all += samples;
    std::set<std::string> seen;
    for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame) {
      const std::string home = home_of(*frame, files.at(*frame));
      if (!is_library_code(*frame, home) || !seen.insert(*frame).second) continue;
      Counts& own = counts.try_emplace(*frame, Counts{{*frame, home}}).first->second;
      own.function.own += seen.size() == 1 ? samples : 0;
      own.function.total += samples;
      own.depth += static_cast<double>(samples * (frame - stack.rbegin()));
    }
  }
  std::multimap<double, SampledFunction> by_depth;
  for (auto& [name, each] : counts) {
    const double depth = each.depth / each.function.total;
    for (double* share : {&each.function.own, &each.function.total}) *share = std::round(1000 * *share / all) / 1000;
    if (each.function.total >= least_share) by_depth.emplace(depth, each.function);
  }
  std::vector<SampledFunction> functions;
  for (const auto& [depth, function] : by_depth) {
    if (functions.size() < most_kept) functions.push_back(function);
  }
  return functions;
}

GapHolders holders_of(const Explanation& explanation) {
  constexpr double most = 0.5;
  const double ratio = explanation.ratio().estimate;
  const double faster_time = std::min(ratio, 1 / ratio);
  const auto holding = [&](std::vector<SampledFunction> functions, bool with_callees, double of_time) {
    return GapHolders{std::move(functions), with_callees, of_time,
                      std::max((of_time - faster_time) / (1 - faster_time), 0.0)};
  };
  const std::vector<SampledFunction>& deepest_first = explanation.slower_profile().library_functions;
  std::vector<SampledFunction> busiest = deepest_first;
  std::ranges::stable_sort(busiest, std::greater(), &SampledFunction::own);
  std::vector<GapHolders> candidates;
  if (!busiest.empty()) candidates.push_back(holding({busiest[0]}, false, busiest[0].own));
  if (busiest.size() > 1)
    candidates.push_back(holding({busiest[0], busiest[1]}, false, busiest[0].own + busiest[1].own));
  for (const SampledFunction& each : deepest_first) candidates.push_back(holding({each}, true, each.total));
  const auto sure = std::ranges::find_if(candidates, [](const GapHolders& each) { return each.of_gap >= most; });
  // A caller of everything names nothing, where one function stands out by itself.
  if (!candidates.empty() && candidates[0].of_time >= notable &&
      (sure == candidates.end() || (sure->with_callees && candidates[0].of_time >= most)))
    return candidates[0];
  return sure != candidates.end() ? *sure : GapHolders();
}

const SampledFunction* deepest_notable_function(const SampledProfile& profile) {
  const auto found = std::ranges::find_if(profile.library_functions,
                                          [](const SampledFunction& each) { return each.total >= notable; });
  return found == profile.library_functions.end() ? nullptr : &*found;
}

}  // namespace assay
