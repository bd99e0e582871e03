#include "report/spectra.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "base/json.h"
#include "judge/panel.h"
#include "report/escape.h"
#include "report/markdown.h"

namespace assay {
namespace {

std::string_view documented_limit(const std::string& library) {
  if (library == "torch") {
    return "PyTorch documents that gradients through the vectors of `eigh` and `svd` are finite only for distinct "
           "values, and unstable for close ones.";
  }
  if (library == "jax") return "JAX's source states that its rule for `eigh` is the one for distinct eigenvalues.";
  if (library == "tenferro") {
    return "tenferro documents that it regularises these derivatives at repeated or close values, by `derivative_eps`, "
           "so there it differs from the truth by design.";
  }
  return {};
}

// More than this many of a dtype's digits count as lost.
constexpr int spare_digits = 3;

// The worst of the results at one gap.
struct Outcome {
  Grade grade = Grade::ok;
  std::optional<double> digits;

  void add(const Verdict& verdict) {
    grade = std::max(grade, verdict.grade);
    if (verdict.overall_digits) digits = std::min(digits.value_or(*verdict.overall_digits), *verdict.overall_digits);
  }

  [[nodiscard]] std::string text() const {
    if (!digits) return std::string(name_of(grade));
    return fmt::format("{:.0f}{}", std::floor(*digits), fails(grade) ? fmt::format(", {}", name_of(grade)) : "");
  }
};

// Subject, observable, dtype and order.
using Series = std::tuple<std::string, std::string, Dtype, int>;
// Widest gap first.
using Outcomes = std::map<double, Outcome, std::greater<>>;

std::string gap_text(double gap) { return gap == 0 ? "0" : fmt::format("{:.0e}", gap); }

std::string first_loss(const Outcomes& outcomes, Dtype dtype) {
  const double enough = -std::log10(epsilon(dtype)) - spare_digits;
  for (const auto& [gap, outcome] : outcomes) {
    if (outcome.grade >= Grade::nonfinite || outcome.digits.value_or(enough) < enough) return gap_text(gap);
  }
  return "never";
}

std::map<Series, Outcomes> rows_of(const Json& run) {
  std::map<Series, Outcomes> rows;
  for (const Json& test : run["cases"]) {
    if (!test.contains("gap")) continue;
    const Dtype dtype = parse_dtype(as_text(test["dtype"]));
    for (const Json& stored : test["results"]) {
      const CheckResult result = read_result(stored);
      const int order = derivative_order(result.query.check);
      if (order > 0 && is_checked(result.verdict.grade))
        rows[{result.subject, test["topic"], dtype, order}][test["gap"]].add(result.verdict);
    }
  }
  return rows;
}

}  // namespace

std::string spectra_markdown(const Json& run) {
  const std::map<Series, Outcomes> rows = rows_of(run);
  if (rows.empty()) return {};
  std::string text = fmt::format(
      "These observables are smooth at every gap between two eigenvalues or singular values, 0 included. A cell has "
      "the fewest digits of the largest element that an answer kept at that gap, and its grade if it failed. A subject "
      "loses digits from the widest gap that costs it more than {}.",
      spare_digits);
  std::set<std::string> libraries;
  for (const Json& subject : run["subjects"]) {
    const std::string_view limit = documented_limit(subject["library"]);
    if (libraries.insert(subject["library"]).second && !limit.empty()) text += fmt::format("\n{}", limit);
  }
  std::set<double, std::greater<>> gaps;
  for (const auto& [row, outcomes] : rows)
    std::ranges::copy(std::views::keys(outcomes), std::inserter(gaps, gaps.end()));
  Row header{"Subject", "Observable", "Dtype", "Order", "Loses digits from"};
  std::ranges::transform(gaps, std::back_inserter(header), gap_text);
  std::vector<Row> lines;
  for (const auto& [row, outcomes] : rows) {
    const auto& [subject, observable, dtype, order] = row;
    Row& line = lines.emplace_back(Row{markdown_text(subject), markdown_text(observable), std::string(name_of(dtype)),
                                       std::to_string(order), first_loss(outcomes, dtype)});
    for (const double gap : gaps) line.push_back(outcomes.contains(gap) ? outcomes.at(gap).text() : "");
  }
  return text + "\n\n" + table(header, lines);
}

}  // namespace assay
