#include "workflow/gate_policy.h"

#include <algorithm>

#include "base/toml.h"
#include "bench/measure.h"
#include "bench/statistics.h"
#include "workflow/regression_entry.h"
#include "workflow/settings.h"
#include "workflow/verify.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr const char* usual_file = "assay-gate.toml";

GatePolicy default_policy() {
  return {.ops = ops_named({}),
          .breadth = {floating_dtypes(), breadth_of(true).checks},
          .hunt_cases = 1000,
          .overhead = TimingPolicy{{"transfer/n2", "ode/n2", "descent/n2"}, 1.1},
          .benchmarks = TimingPolicy{{"tebd/n10_chi32", "gates/n14", "mlp/width128"}, 1.1},
          .restarts = Effort{}.restarts};
}

void read_timing(const Json& document, const std::string& name, const fs::path& folder, TimingPolicy& timing) {
  read_section(document, name, {"workloads", "entries", "threshold"}, [&](const Json& table) {
    read_names(table, "workloads", timing.workloads, [&](const std::string& spec) {
      return fs::is_regular_file(folder / spec) ? (folder / spec).string() : spec;
    });
    read_setting(table, "entries", timing.workloads, [&](const Json& entries) {
      std::vector<std::string> all = timing.workloads;
      std::ranges::copy(regression_entries(folder / as_text(entries)), std::back_inserter(all));
      return all;
    });
    read_ratio(table, "threshold", timing.threshold);
  });
}

void read_policy(const Json& document, const fs::path& folder, GatePolicy& policy) {
  allow_only_keys(document,
                  {"assay_gate", "restarts", "oracles", "hunt", "support", "overhead", "benchmarks", "waive", "rules"});
  const auto path_of = [&](const std::string& name) { return (folder / name).string(); };
  read_count(document, "restarts", policy.restarts, fewest_restarts);
  read_section(document, "oracles", {"ops", "dtypes", "checks", "databases"}, [&](const Json& table) {
    read_names(table, "ops", policy.ops, [](const std::string& name) { return &op_named(name); });
    read_names(table, "dtypes", policy.breadth.dtypes, [](const std::string& name) {
      if (!is_floating(parse_dtype(name))) throw InputError("{} is not a floating dtype", name);
      return parse_dtype(name);
    });
    read_names(table, "checks", policy.breadth.checks, parse_check);
    read_names(table, "databases", policy.databases, path_of);
    if (policy.ops.empty() || policy.breadth.dtypes.empty() || policy.breadth.checks.empty())
      throw InputError("ops, dtypes and checks must not be empty");
  });
  read_section(document, "hunt", {"cases"}, [&](const Json& table) { read_count(table, "cases", policy.hunt_cases); });
  read_section(document, "support", {"manifest"},
               [&](const Json& table) { policy.manifest = path_of(as_text(member(table, "manifest"))); });
  read_timing(document, "overhead", folder, policy.overhead);
  read_timing(document, "benchmarks", folder, policy.benchmarks);
  policy.waivers = Waivers::in_document(document);
  policy.rules = read_rules(document);
}

}  // namespace

bool GatePolicy::times(const std::string& workload) const {
  const auto holds_it = [&](const std::string& spec) {
    return spec == workload || std::ranges::count(list_workloads(spec, false), workload, &TracedName::name) > 0;
  };
  return std::ranges::any_of(overhead.workloads, holds_it) || std::ranges::any_of(benchmarks.workloads, holds_it);
}

GatePolicy read_gate_policy(const std::string& file) {
  GatePolicy policy = default_policy();
  if (file.empty() && !fs::exists(usual_file)) return policy;
  const fs::path path = file.empty() ? usual_file : file;
  const Json document = read_versioned_toml(path, "assay_gate", 1);
  within(path.string(), [&] { read_policy(document, path.parent_path(), policy); });
  policy.file = fs::weakly_canonical(fs::absolute(path));
  return policy;
}

}  // namespace assay
