#include "explain/explanation.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"

namespace nlohmann {

template <>
struct adl_serializer<assay::OpKind> {
  static void to_json(assay::Json& json, assay::OpKind kind) { json = name_of(kind); }
  static void from_json(const assay::Json& json, assay::OpKind& kind) {
    kind = assay::parse_op_kind(assay::as_text(json));
  }
};

// The library writes an empty one as null, and does not read that back.
template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(assay::Json& json, const std::optional<T>& value) {
    json = value ? assay::Json(*value) : assay::Json();
  }
  static void from_json(const assay::Json& json, std::optional<T>& value) {
    if (!json.is_null()) value = json.get<T>();
  }
};

}  // namespace nlohmann

namespace assay {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Interval, estimate, low, high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Experiment, name, problem, seconds, page_faults)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpCost, op, kind, count, seconds, product_seconds, gradient_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SampledProfile, problem, samples, functions, flame_graph)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SmallestProgram, description, file, ratio)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Explanation, workload, content, threads, subjects, experiments, ops, profiles,
                                   smallest)

namespace {

constexpr int format_version = 1;

void require_shared_rounds(const Explanation& explanation) {
  const Experiment* whole = explanation.find(experiment::whole);
  if (whole == nullptr || std::ssize(whole->seconds[0]) < fewest_restarts)
    throw InputError("the experiment '{}' needs {} restarts", experiment::whole, fewest_restarts);
  const auto is_paired = [&](const Times& times) {
    return std::ranges::equal(times, whole->seconds[0],
                              [](const auto& a, const auto& b) { return a.size() == b.size() && !a.empty(); });
  };
  for (const Experiment& each : explanation.experiments) {
    if ((each.problem.empty() || &each == whole) && !std::ranges::all_of(each.seconds, is_paired))
      throw InputError("the samples of '{}' are not paired", each.name);
  }
}

}  // namespace

const Experiment* Explanation::find(const std::string& name) const {
  const auto found = std::ranges::find(experiments, name, &Experiment::name);
  return found == experiments.end() ? nullptr : &*found;
}

Interval Explanation::ratio() const {
  const Both<Times>& seconds = find(experiment::whole)->seconds;
  return ratio_interval(seconds[0], seconds[1]);
}

Json explanation_json(const Explanation& explanation) {
  Json json{{"assay_explanation", format_version}};
  json.update(Json(explanation));
  return json;
}

Explanation read_explanation(const Json& json) {
  if (const auto found = as_integer(member(json, "assay_explanation")); found != format_version)
    throw InputError("assay_explanation is {}, and this assay reads version {}", found, format_version);
  try {
    auto explanation = json.get<Explanation>();
    require_shared_rounds(explanation);
    return explanation;
  } catch (const Json::exception& error) {
    throw InputError("{}", error.what());
  }
}

}  // namespace assay
