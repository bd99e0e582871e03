#include "oracle/generate.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "base/build_info.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/progress.h"
#include "oracle/copy.h"
#include "oracle/draft.h"
#include "oracle/export.h"
#include "oracle/op_names.h"
#include "oracle/record.h"
#include "oracle/translation.h"
#include "program/case_file.h"
#include "reference/digits.h"

namespace assay {
namespace {

constexpr double work_limit = 1e9;

struct Family {
  std::string_view name;
  std::vector<Draft> (*drafts)(std::uint64_t);
  // A case is kept only if a derivative of this order or more is not zero.
  int least_order;
};

constexpr std::array all_families{Family{"orders", order_drafts, 2}, Family{"complex", complex_drafts, 1},
                                  Family{"spectra", spectrum_drafts, 1}, Family{"einsum", einsum_drafts, 1},
                                  Family{"composed", composed_drafts, 1}};

bool is_informative(const std::vector<DecimalTensor>& tensors) {
  const auto is_settled = [](const DecimalTensor& each) {
    return std::ranges::all_of(each.certainties, [](Certainty certainty) { return certainty == Certainty::settled; });
  };
  const auto is_not_zero = [](const DecimalTensor& each) {
    return std::ranges::any_of(each.parts,
                               [](const std::string& part) { return std::strtold(part.c_str(), nullptr) != 0; });
  };
  return std::ranges::all_of(tensors, is_settled) && std::ranges::any_of(tensors, is_not_zero);
}

// Null for a case that would be vacuous. Checks whose answer is all zero are left out.
Json oracle_json(const Family& family, Draft draft, std::uint64_t seed) {
  Case& test = draft.test;
  test.name = fmt::format("{}/{}", family.name, test.name);
  draw_probes(test, derive_seed(seed, test.name));
  Problem problem(test);
  Json truth = Json::object();
  std::vector<Check> checks;
  for (const Check check : test.checks) {
    const std::vector<DecimalTensor> tensors = true_digits(problem, check, work_limit);
    if (!is_informative(tensors)) continue;
    checks.push_back(check);
    truth[name_of(check)] = decimals_json(tensors);
  }
  const auto is_deep = [&](Check check) { return derivative_order(check) >= family.least_order; };
  if (!truth.contains("jvp") || !truth.contains("vjp") || std::ranges::none_of(checks, is_deep)) return nullptr;
  test.checks = checks;
  const auto floating = std::ranges::find_if(test.inputs, is_floating, &Tensor::dtype);
  Json line = {{"assay_oracle", oracle_format},
               {"id", test.name},
               {"family", family.name},
               {"op", draft.topic},
               {"dtype", name_of(floating->dtype())}};
  if (draft.gap) line["gap"] = *draft.gap;
  line["case"] = case_json(test);
  line["truth"] = truth;
  line["provenance"] = {
      {"generator", "assay"},
      {"version", version()},
      {"reference_build", reference_build()},
      {"seed", seed},
      {"method", "central differences in wide arithmetic, settled to 25 digits of the largest element"}};
  return line;
}

// The oracle of a case that assay did not draft, with these checks beside its own.
Json given_oracle(std::string_view family, Draft draft, const std::vector<Check>& needed, std::uint64_t seed) {
  for (const Check check : needed) {
    if (std::ranges::count(draft.test.checks, check) == 0) draft.test.checks.push_back(check);
  }
  Json line = oracle_json({family, nullptr, 1}, std::move(draft), seed);
  if (line.is_null()) throw InputError("the format needs first derivatives that are decided and not zero");
  return line;
}

// Each name must be among the known ones.
void validate_names(std::string_view kind, const std::vector<std::string>& names, const std::set<std::string>& known) {
  for (const std::string& name : names) {
    if (!known.contains(name)) throw unknown_name(kind, name, {known.begin(), known.end()});
  }
}

}  // namespace

Json generate_oracles(const std::filesystem::path& folder, const std::vector<std::string>& families,
                      const std::vector<std::string>& names, std::uint64_t seed) {
  std::vector<std::string> topics = names;
  for (std::string& topic : topics) {
    if (const Op* op = find_op(table_name(topic))) topic = op->name;
  }
  std::vector<std::pair<const Family*, Draft>> drafts;
  std::set<std::string> known_families;
  std::set<std::string> known_topics;
  for (const Family& family : all_families) {
    known_families.emplace(family.name);
    if (!families.empty() && std::ranges::count(families, family.name) == 0) continue;
    std::vector<Draft> own = family.drafts(seed);
    std::ranges::stable_sort(own, {}, &Draft::topic);
    for (Draft& draft : own) {
      known_topics.insert(draft.topic);
      if (topics.empty() || std::ranges::count(topics, draft.topic) > 0) drafts.emplace_back(&family, std::move(draft));
    }
  }
  validate_names("family", families, known_families);
  validate_names("op", topics, known_topics);

  DatabaseCopy copy(folder);
  std::vector<std::string> lines(drafts.size());
  Progress progress("cases", drafts.size());
  std::mutex progress_in_use;
  tbb::parallel_for(std::size_t{0}, drafts.size(), [&](std::size_t i) {
    if (const Json line = oracle_json(*drafts[i].first, drafts[i].second, seed); !line.is_null())
      lines[i] = json_text(line);
    const std::scoped_lock lock(progress_in_use);
    progress.advance();
  });
  Json counts = Json::object();
  for (std::size_t i = 0; i < drafts.size(); ++i) {
    if (lines[i].empty()) continue;
    const auto& [family, draft] = drafts[i];
    copy.append(std::filesystem::path(family->name) / (draft.topic + ".jsonl"), lines[i]);
    counts[family->name] = counts.value(family->name, 0) + 1;
  }
  copy.finish();
  return counts;
}

void generate_own_oracles(const std::filesystem::path& folder, std::vector<Case> cases, std::uint64_t seed) {
  DatabaseCopy copy(folder);
  for (Case& test : cases) {
    const std::string name = test.name;
    const Json line = within(name, [&] {
      return given_oracle("own", {name.substr(0, name.find('/')), std::move(test)}, {Check::jvp, Check::vjp}, seed);
    });
    copy.append("own/cases.jsonl", json_text(line));
  }
  copy.finish();
}

std::string upstream_oracle(const std::string& id, const std::string& topic, Case test, std::uint64_t seed) {
  test.name = id;
  const OracleRecord record = read_record(given_oracle("findings", {topic, std::move(test)}, Case().checks, seed));
  return exported_line(record, translate(record).at(0).test);
}

}  // namespace assay
