#include "report/study.h"

#include <algorithm>
#include <map>

#include "base/json.h"
#include "bench/statistics.h"
#include "fuzz/proportions.h"
#include "fuzz/study.h"
#include "report/markdown.h"

namespace assay {
namespace {

constexpr std::array validators{"tolerance", "judge"};

bool is_failure(char letter) { return std::string_view("tnxwc").find(letter) != std::string_view::npos; }
int failures_in(std::string_view letters) { return static_cast<int>(std::ranges::count_if(letters, is_failure)); }

std::vector<std::string> distinct(const Json& series, const char* key) {
  std::vector<std::string> values;
  for (const Json& each : series) {
    if (std::ranges::count(values, as_text(each[key])) == 0) values.push_back(each[key]);
  }
  return values;
}

// Kernels that repeat another in a second language stay out of the totals.
std::vector<const Json*> chosen(const Json& series, const std::string& strategy, bool bugs) {
  std::vector<const Json*> list;
  for (const Json& each : series) {
    if (each["strategy"] == strategy && each["is_bug"] == bugs && !as_flag(each["is_extra"])) list.push_back(&each);
  }
  return list;
}

std::string letters_of(const std::vector<const Json*>& list, const char* validator) {
  std::string letters;
  for (const Json* each : list) letters += as_text((*each)[validator]);
  return letters;
}

Json proportion(const std::string& letters) {
  const auto [low, high] = wilson_interval(failures_in(letters), static_cast<int>(letters.size()));
  Json kinds = Json::object();
  for (const auto& [letter, kind] : std::map<char, const char*>{
           {'t', "beyond tolerance"}, {'n', "nonfinite"}, {'x', "no answer"}, {'w', "wrong"}, {'c', "crashed"}}) {
    if (const auto count = std::ranges::count(letters, letter); count > 0) kinds[kind] = count;
  }
  return {{"failed", failures_in(letters)}, {"cases", letters.size()}, {"low", low}, {"high", high}, {"kinds", kinds}};
}

// By run, the failures among its cases.
std::vector<int> failures_by_run(const Json& each, const char* validator) {
  const std::string_view letters = as_text(each[validator]);
  std::vector<int> counts;
  for (std::size_t at = 0; at < letters.size(); at += cases_per_run)
    counts.push_back(failures_in(letters.substr(at, cases_per_run)));
  return counts;
}

Json median_or_null(const std::vector<double>& values) { return values.empty() ? Json() : Json(median(values)); }

Json strategy_summary(const Json& series, const std::string& strategy, const char* validator) {
  const std::vector<const Json*> bugs = chosen(series, strategy, true);
  const std::vector<const Json*> controls = chosen(series, strategy, false);
  std::vector<bool> all_caught(bugs.empty() ? 0 : failures_by_run(*bugs[0], validator).size(), true);
  std::vector<double> seconds;
  std::vector<double> cases;
  for (const Json* bug : bugs) {
    for (std::size_t run = 0; run < all_caught.size(); ++run) {
      const std::string letters = as_text((*bug)[validator]).substr(run * cases_per_run, cases_per_run);
      const auto first = std::ranges::find_if(letters, is_failure);
      all_caught[run] = all_caught[run] && first != letters.end();
      if (first != letters.end()) cases.push_back(static_cast<double>(first - letters.begin() + 1));
      if (const Json& time = (*bug)["seconds_to_first_failure"][run]; !time.is_null()) seconds.push_back(time);
    }
  }
  // Of the alarms on correct kernels, those where the reference finds the answer within rounding or excusable.
  const std::string alarms = letters_of(controls, validator);
  const std::string judged = letters_of(controls, "judge");
  int cleared = 0;
  for (std::size_t i = 0; i < alarms.size(); ++i) cleared += is_failure(alarms[i]) && !is_failure(judged[i]) ? 1 : 0;
  int unusual = 0;
  for (const Json* control : controls) unusual += (*control)["cases_with_nan_or_inf"].get<int>();
  return {
      {"strategy", strategy},
      {"validator", validator},
      {"bugs", proportion(letters_of(bugs, validator))},
      {"controls", proportion(alarms)},
      {"alarms_cleared_by_reference", cleared},
      {"controls_with_nan_or_inf", unusual},
      {"runs", all_caught.size()},
      {"runs_with_all_bugs", std::ranges::count(all_caught, true)},
      {"median_cases_to_first_failure", median_or_null(cases)},
      {"median_seconds_to_first_failure", std::string_view(validator) == "judge" ? median_or_null(seconds) : Json()}};
}

// A pair is one bug in one run, and its sides are the numbers of cases that failed.
Json paired_test(const Json& series, const std::string& first, const std::string& second) {
  const std::vector<const Json*> left = chosen(series, first, true);
  const std::vector<const Json*> right = chosen(series, second, true);
  int wins = 0;
  int losses = 0;
  for (std::size_t k = 0; k < left.size(); ++k) {
    const std::vector<int> a = failures_by_run(*left[k], "judge");
    const std::vector<int> b = failures_by_run(*right[k], "judge");
    for (std::size_t run = 0; run < std::min(a.size(), b.size()); ++run) {
      wins += a[run] > b[run] ? 1 : 0;
      losses += a[run] < b[run] ? 1 : 0;
    }
  }
  return {{"first", first}, {"second", second}, {"wins", wins}, {"losses", losses}, {"p", sign_test(wins, losses)}};
}

std::string proportion_text(const Json& each) {
  const double cases = std::max(as_number(each["cases"]), 1.0);
  return fmt::format("{}/{}, {:.1f}% ({:.1f} to {:.2f})", as_integer(each["failed"]), as_integer(each["cases"]),
                     100 * as_number(each["failed"]) / cases, 100 * as_number(each["low"]),
                     100 * as_number(each["high"]));
}

std::string kinds_text(const Json& each) {
  Row parts;
  for (const auto& item : each["kinds"].items())
    parts.push_back(fmt::format("{} {}", as_integer(item.value()), item.key()));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string number_text(const Json& value) { return value.is_null() ? "" : fmt::format("{:.2g}", as_number(value)); }

}  // namespace

Json study_summary(const Json& series) {
  const std::vector<std::string> strategies = distinct(series, "strategy");
  Json summary;
  for (std::size_t s = 0; s < strategies.size(); ++s) {
    for (const char* validator : validators)
      summary["results"].push_back(strategy_summary(series, strategies[s], validator));
    for (std::size_t other = 0; other < s; ++other)
      summary["paired_tests"].push_back(paired_test(series, strategies[s], strategies[other]));
  }
  return summary;
}

std::string study_markdown(const Json& series) {
  const Json summary = study_summary(series);
  std::vector<Row> rates;
  std::vector<Row> details;
  for (const Json& each : summary["results"]) {
    rates.push_back({each["strategy"], each["validator"], proportion_text(each["bugs"]),
                     proportion_text(each["controls"]),
                     fmt::format("{}/{}", as_integer(each["runs_with_all_bugs"]), as_integer(each["runs"]))});
    details.push_back({each["strategy"], each["validator"], kinds_text(each["bugs"]), kinds_text(each["controls"]),
                       json_text(each["alarms_cleared_by_reference"]),
                       number_text(each["median_cases_to_first_failure"]),
                       number_text(each["median_seconds_to_first_failure"])});
  }
  std::vector<Row> tests;
  for (const Json& each : summary["paired_tests"])
    tests.push_back(
        {each["first"], each["second"], json_text(each["wins"]), json_text(each["losses"]), number_text(each["p"])});
  return section("Recall and false alarms",
                 "Counted by case, with Wilson's 95% intervals. A run is eight cases of each kernel.\n\n" +
                     table({"Strategy", "Validator", "Cases of bugs that failed",
                            "Cases of correct kernels that failed", "Runs that caught every bug"},
                           rates) +
                     fmt::format("\n![The share of each kernel's cases that failed]({})\n", heat_map_file)) +
         section("Failures by kind, and the time to the first",
                 "The medians are over the runs in which a bug was caught.\n\n" +
                     table({"Strategy", "Validator", "Of bugs", "Of correct kernels",
                            "Of these, cleared by the reference", "Cases", "Seconds"},
                           details)) +
         section("Paired tests",
                 "An exact sign test under the judge. A pair is one bug in one run. p is not corrected for the number "
                 "of tests.\n\n" +
                     table({"Strategy", "Against", "Pairs with more failures", "With fewer", "p"}, tests));
}

std::string study_heat_map(const Json& series) {
  constexpr int cell = 30;
  constexpr int left = 130;
  constexpr int top = 170;
  const std::vector<std::string> strategies = distinct(series, "strategy");
  std::vector<std::string> kernels = distinct(series, "kernel");
  const auto is_bug = [&](const std::string& name) {
    return std::ranges::any_of(series,
                               [&](const Json& each) { return each["kernel"] == name && as_flag(each["is_bug"]); });
  };
  std::ranges::stable_partition(kernels, is_bug);
  const auto x_of = [&](const std::string& name) {
    return left + cell * (std::ranges::find(kernels, name) - kernels.begin()) + (is_bug(name) ? 0 : cell / 2);
  };
  const auto panel = cell * (std::ssize(strategies) + 1);
  std::string body;
  for (const std::string& kernel : kernels)
    body += fmt::format("<text transform='translate({} {}) rotate(-60)'>{}</text>\n", x_of(kernel) + cell / 2, top - 6,
                        kernel);
  for (int v = 0; v < std::ssize(validators); ++v) {
    const auto y_of = [&](const std::string& name) {
      return top + v * panel + cell * (std::ranges::find(strategies, name) - strategies.begin());
    };
    body += fmt::format("<text x='4' y='{}' font-weight='bold'>{}, % failed</text>\n", top + v * panel - 6,
                        validators.at(v));
    for (const std::string& strategy : strategies)
      body += fmt::format("<text x='4' y='{}'>{}</text>\n", y_of(strategy) + 19, strategy);
    for (const Json& each : series) {
      const std::string& letters = as_text(each[validators.at(v)]);
      const double share = failures_in(letters) / static_cast<double>(letters.size());
      const auto x = x_of(each["kernel"]);
      const auto y = y_of(each["strategy"]);
      body += fmt::format("<rect x='{}' y='{}' width='{}' height='{}' fill='{}' fill-opacity='{:.2f}'/>", x, y,
                          cell - 1, cell - 1, as_flag(each["is_bug"]) ? "#2b7bba" : "#d6452c", 0.04 + 0.7 * share);
      body += fmt::format("<text x='{}' y='{}' text-anchor='middle'>{}</text>\n", x + cell / 2, y + 19,
                          share > 0 && share < 0.01 ? "&lt;1" : fmt::format("{:.0f}", 100 * share));
    }
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' font-size='11'>\n"
      "<rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
      left + cell * (std::ssize(kernels) + 4), top + 2 * panel, body);
}

}  // namespace assay
