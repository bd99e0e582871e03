#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "bench/measurement.h"
#include "bench/statistics.h"
#include "ops/op.h"

namespace assay {

// For the subject, then for its baseline.
template <class T>
using Both = std::array<T, 2>;

// The names of the experiments. A replay's twin at tiny sizes has its name with `tiny_suffix`.
namespace experiment {
constexpr const char* whole = "whole";
constexpr const char* one_thread = "one thread";
constexpr const char* steady_allocator = "steady allocator";
constexpr const char* primal = "primal";
constexpr const char* recorded = "recorded, without the backward pass";
constexpr const char* unrecorded = "the same, not recorded";
constexpr const char* unit_whole = "whole, on single elements";
constexpr const char* unit_primal = "primal, on single elements";
constexpr const char* gradients = "gradients of ops";
constexpr const char* without_kernels = "the same, without their backward kernels";
constexpr const char* tiny = "tiny";
constexpr const char* products = "products";
constexpr const char* contractions = "contractions and movements";
constexpr const char* on_views = "ops on moved operands";
constexpr const char* on_copies = "the same, moved beforehand";
constexpr const char* factorisations = "factorisations";
constexpr const char* elementwise = "elementwise ops";
constexpr const char* chains = "elementwise chains";
constexpr const char* tiny_suffix = ", tiny";
}  // namespace experiment

struct Experiment {
  std::string name;
  // Why it could not run. It then has no times.
  std::string problem;
  // The time for one run of the workload. All experiments share their restarts and rounds.
  Both<Times> seconds;
  Both<double> page_faults{};
};

// One op at one shape, timed alone.
struct OpCost {
  std::string op;
  OpKind kind = OpKind::elementwise;
  // How often it occurs in one run of the workload.
  double count = 0;
  // All for one use: the op, its bare matrix product, and its gradient with the forward pass.
  Both<double> seconds{};
  std::optional<Both<double>> product_seconds;
  std::optional<Both<double>> gradient_seconds;
};

// A function of the library in a profile. Time in the allocator, the language's own library and the like counts as the
// caller's own.
struct SampledFunction {
  std::string name;
  // Its crate, or the file that holds it.
  std::string home;
  // Its shares of the samples, alone and with what it calls.
  double own = 0;
  double total = 0;
};

struct SampledProfile {
  // Why there is no profile. Empty if there is one.
  std::string problem;
  int samples = 0;
  // The functions in which most samples fell, with their shares.
  std::vector<std::pair<std::string, double>> functions;
  // The path of the SVG file within the run's folder.
  std::string flame_graph;
  // Those with a tenth of the samples or more, each before its callers.
  std::vector<SampledFunction> library_functions;
};

struct SmallestProgram {
  std::string description;
  // The path of its case file within the run's folder.
  std::string file;
  Interval ratio;
};

// What was measured about one gap. It holds no share and no verdict.
struct Explanation {
  std::string workload;
  std::string content;
  int threads = 1;
  Both<std::string> subjects;
  std::vector<Experiment> experiments;
  std::vector<OpCost> ops;
  Both<SampledProfile> profiles;
  // Absent where no part of the workload showed the gap.
  std::optional<SmallestProgram> smallest;
  // Empty in older explanations.
  Both<std::string> modes;
  // Set where the subject ran over a limit, and the baseline needed `baseline_amount`. There are then no experiments.
  std::optional<Overrun> overrun;
  double baseline_amount = 0;

  // Null where the workload needs no such experiment.
  [[nodiscard]] const Experiment* find(const std::string& name) const;
  // After an overrun, it is a lower bound.
  [[nodiscard]] Interval ratio() const;
  [[nodiscard]] Cost cost() const { return overrun ? overrun->cost : Cost::time; }
  [[nodiscard]] std::size_t slower_side() const { return ratio().estimate > 1 ? 0 : 1; }
  [[nodiscard]] const SampledProfile& slower_profile() const { return profiles.at(slower_side()); }
};

// Throws an InputError unless all experiments that ran share their restarts and rounds, as the shares assume.
void require_shared_rounds(const Explanation& explanation);

}  // namespace assay
