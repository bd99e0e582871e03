#include "workflow/support.h"

#include <algorithm>

#include "base/error.h"
#include "base/progress.h"
#include "judge/examination.h"
#include "judge/tally.h"
#include "oracle/builtin.h"

namespace assay {
namespace {

constexpr int manifest_format = 1;

std::string status_of(const Tally& tally) {
  if (tally.failures() > 0) return "failing";
  if (tally.decided() + tally[Grade::undecided] == 0) return "unsupported";
  return tally[Grade::unsupported] > 0 ? "partial" : "supported";
}

// Calls visit(op, dtype, check, status).
template <class Visit>
void for_each_cell(const Json& manifest, Visit visit) {
  const auto each_member = [](const Json& object, const auto& take) {
    for (const auto& item : as_object(object).items()) within(item.key(), [&] { take(item.key(), item.value()); });
  };
  each_member(member(manifest, "ops"), [&](const std::string& op, const Json& dtypes) {
    each_member(dtypes, [&](const std::string& dtype, const Json& checks) {
      each_member(checks,
                  [&](const std::string& check, const Json& status) { visit(op, dtype, check, as_text(status)); });
    });
  });
}

}  // namespace

void SupportSurvey::add(const std::pair<const Op*, Dtype>& origin, std::span<const CheckResult> results) {
  for (const CheckResult& result : results)
    tallies_[{origin.first->name, origin.second, result.query.check}].add(result.verdict.grade);
}

Json SupportSurvey::manifest(const Worker& worker) const {
  Json cells = Json::object();
  for (const auto& [key, tally] : tallies_) {
    const auto& [op, dtype, check] = key;
    cells[op][name_of(dtype)][name_of(check)] = status_of(tally);
  }
  return {{"assay_support", manifest_format},
          {"subject", worker.subject().label},
          {"version", worker.identity().version},
          {"ops", cells}};
}

Json measure_support(const Subject& subject, const std::vector<const Op*>& ops, const std::vector<Dtype>& dtypes,
                     std::uint64_t seed, Coverage& coverage) {
  const BuiltinCases builtin = builtin_cases(ops, {dtypes, {all_checks.begin(), all_checks.end()}}, seed);
  std::vector<Worker> workers = start_workers({subject});
  SupportSurvey survey;
  Progress progress("cases", builtin.cases.size());
  examine(builtin.cases, workers, JudgingOptions{.seed = seed},
          [&](std::size_t i, const std::vector<CheckResult>& results) {
            survey.add(builtin.origins[i], results);
            for (const CheckResult& result : results) coverage.add(builtin.cases[i], result);
            progress.advance();
          });
  return survey.manifest(workers[0]);
}

void validate_manifest(const Json& manifest) {
  if (member(manifest, "assay_support") != manifest_format)
    throw InputError("assay_support is {}, and this assay reads {}", json_text(manifest["assay_support"]),
                     manifest_format);
  allow_only_keys(manifest, {"assay_support", "subject", "version", "ops", "notes"});
  within("subject", [&] { as_text(member(manifest, "subject")); });
  const std::vector<std::string> statuses{"supported", "partial", "unsupported", "failing"};
  for_each_cell(manifest, [&](const std::string& op, const std::string& dtype, const std::string& check,
                              const std::string& status) {
    if (op_named(op).name != op) throw InputError("write '{}', not its alias", op_named(op).name);
    parse_dtype(dtype);
    parse_check(check);
    if (std::ranges::count(statuses, status) == 0) throw unknown_name("status", status, statuses);
  });
}

Json manifest_differences(const Json& declared, const Json& measured, const std::vector<const Op*>& ops,
                          const std::vector<Dtype>& dtypes) {
  Json differences = Json::array();
  const auto status_in = [](const Json& manifest, const std::string& op, const std::string& dtype,
                            const std::string& check) {
    return manifest.value(Json::json_pointer("/ops") / op / dtype / check, "unsupported");
  };
  for_each_cell(measured, [&](const std::string& op, const std::string& dtype, const std::string& check,
                              const std::string& status) {
    const std::string claim = status_in(declared, op, dtype, check);
    if (claim != status)
      differences.push_back(
          {{"op", op}, {"dtype", dtype}, {"check", check}, {"declared", claim}, {"measured", status}});
  });
  for_each_cell(declared, [&](const std::string& op, const std::string& dtype, const std::string& check,
                              const std::string& claim) {
    const bool is_chosen = (ops.empty() || std::ranges::count(ops, &op_named(op)) > 0) &&
                           (dtypes.empty() || std::ranges::count(dtypes, parse_dtype(dtype)) > 0);
    if (is_chosen && claim != "unsupported" && !measured.contains(Json::json_pointer("/ops") / op / dtype / check))
      differences.push_back(
          {{"op", op}, {"dtype", dtype}, {"check", check}, {"declared", claim}, {"measured", "untested"}});
  });
  return differences;
}

}  // namespace assay
