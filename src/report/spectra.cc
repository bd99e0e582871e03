#include "report/spectra.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/json.h"
#include "judge/panel.h"
#include "report/escape.h"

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

// Subject, observable, precision and order.
using Row = std::tuple<std::string, std::string, std::string, int>;
// The worst grade at each gap, widest gap first.
using Grades = std::map<double, Grade, std::greater<>>;

std::string widest_gap(const Grades& grades, Grade least) {
  for (const auto& [gap, grade] : grades) {
    if (grade >= least) return gap == 0 ? "0" : fmt::format("{:.0e}", gap);
  }
  return "none";
}

}  // namespace

std::string spectra_markdown(const Json& run) {
  std::map<Row, Grades> rows;
  for (const Json& test : run["cases"]) {
    if (!test.contains("gap")) continue;
    for (const Json& stored : test["results"]) {
      const CheckResult result = read_result(stored);
      const int order = derivative_order(result.query.check);
      if (order == 0 || !is_checked(result.verdict.grade)) continue;
      Grade& worst = rows[{result.subject, test["topic"], test["precision"], order}][test["gap"]];
      worst = std::max(worst, result.verdict.grade);
    }
  }
  if (rows.empty()) return {};
  std::string text =
      "These observables are smooth at every gap between two eigenvalues or singular values, 0 included.";
  std::set<std::string> libraries;
  for (const Json& subject : run["subjects"]) {
    const std::string_view limit = documented_limit(subject["library"]);
    if (libraries.insert(subject["library"]).second && !limit.empty()) text += fmt::format("\n{}", limit);
  }
  text +=
      "\n\n| Subject | Observable | Precision | Order | Widest gap that loses digits | Widest gap that fails | At gap "
      "0 |\n|---|---|---|---|---|---|---|\n";
  for (const auto& [row, grades] : rows) {
    const auto& [subject, observable, precision, order] = row;
    text += fmt::format("| {} | {} | {} | {} | {} | {} | {} |\n", markdown_text(subject), markdown_text(observable),
                        precision, order, widest_gap(grades, Grade::imprecise), widest_gap(grades, Grade::wrong),
                        grades.contains(0) ? name_of(grades.at(0)) : "");
  }
  return text;
}

}  // namespace assay
