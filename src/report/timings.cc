#include "report/timings.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "report/escape.h"
#include "report/tables.h"
#include "subject/environment.h"

namespace assay {
namespace {

constexpr const char* absent = "-";

void add_once(Table& table, Row row) {
  if (std::ranges::find(table, row) == table.end()) table.push_back(std::move(row));
}

std::string optional_duration(const std::optional<double>& seconds) {
  return seconds ? duration_text(*seconds) : absent;
}

std::string verification_text(const std::optional<Verdict>& verdict) {
  if (!verdict) return absent;
  if (verdict->basis == Basis::none) return std::string(name_of(verdict->grade));
  return fmt::format("{} ({})", name_of(verdict->grade), name_of(verdict->basis));
}

std::string value_text(std::complex<double> value) {
  return fmt::format("{:.15g}", value.real()) + (value.imag() == 0 ? "" : fmt::format(" {:+.2g}i", value.imag()));
}

Table ratio_table(const std::vector<Comparison>& comparisons) {
  Table table{{"Workload", "Threads", "Subject", "Time", "Baseline", "Time", "Ratio", "95% interval", "Verdict"}};
  for (const Comparison& each : comparisons) {
    const std::optional<Interval>& ratio = each.ratio;
    table.push_back({each.workload, std::to_string(each.threads), each.subject.label,
                     optional_duration(each.subject.seconds), each.baseline.label,
                     optional_duration(each.baseline.seconds), ratio ? ratio_text(ratio->estimate) : absent,
                     ratio ? fmt::format("{} to {}", ratio_text(ratio->low), ratio_text(ratio->high)) : absent,
                     verdict_text(each)});
  }
  return table;
}

// The rows that `rows_of` gives for each side, after its workload and label. A side of several comparisons has one.
template <class Rows>
Table side_table(const std::vector<Comparison>& comparisons, Row headings, Rows rows_of) {
  headings.insert(headings.begin(), {"Workload", "Subject"});
  Table table{headings};
  for (const Comparison& each : comparisons) {
    for (const Standing* side : {&each.subject, &each.baseline}) {
      for (Row& row : rows_of(each, *side)) {
        row.insert(row.begin(), {each.workload, side->label});
        add_once(table, std::move(row));
      }
    }
  }
  return table;
}

Table setup_table(const std::vector<Comparison>& comparisons) {
  return side_table(comparisons, {"Threads", "Prepare", "Peak memory", "Of the limit", "Outputs"},
                    [](const Comparison& each, const Standing& side) {
                      return Table{Row{std::to_string(each.threads), optional_duration(side.prepare_seconds),
                                       side.peak_bytes ? fmt::format("{:.1f} MB", *side.peak_bytes / 1e6) : absent,
                                       side.share ? fmt::format("{:.2f}%", 100 * *side.share) : absent,
                                       verification_text(side.verification)}};
                    });
}

Table expectation_table(const std::vector<Comparison>& comparisons) {
  return side_table(comparisons, {"Output", "Got", "Expected", "Within", "Holds"},
                    [](const Comparison&, const Standing& side) {
                      Table rows;
                      for (const Observation& each : side.observations) {
                        rows.push_back({each.expected.output, value_text(each.got), value_text(each.expected.value),
                                        fmt::format("{:g}", each.expected.tolerance), each.holds() ? "yes" : "no"});
                      }
                      return rows;
                    });
}

std::vector<std::string> reasons(const std::vector<Comparison>& comparisons) {
  std::vector<std::string> lines;
  const auto add = [&](const std::string& line) {
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  };
  for (const Comparison& each : comparisons) {
    for (const Standing* side : {&each.subject, &each.baseline}) {
      if (!side->problem.empty()) add(fmt::format("{} on {}: {}", each.workload, side->label, side->problem));
    }
    if (!each.ratio && each.subject.problem.empty() && each.baseline.problem.empty()) {
      add(fmt::format("{}: {}", each.workload, each.reason));
    }
  }
  return lines;
}

std::string timings(const std::vector<Comparison>& comparisons, std::string (*render)(const Table&),
                    std::string (*render_reason)(const std::string&)) {
  if (comparisons.empty()) return "";
  std::vector<std::string> blocks{render(ratio_table(comparisons)), ""};
  for (const std::string& reason : reasons(comparisons)) blocks.back() += render_reason(reason);
  for (const Table& table : {setup_table(comparisons), expectation_table(comparisons)}) {
    if (table.size() > 1) blocks.push_back(render(table));
  }
  std::erase(blocks, "");
  return fmt::format("{}", fmt::join(blocks, "\n"));
}

}  // namespace

std::string timings_text(const std::vector<Comparison>& comparisons) {
  return timings(comparisons, text_table, [](const std::string& reason) { return fit_for_record(reason) + "\n"; });
}

std::string timings_markdown(const std::vector<Comparison>& comparisons) {
  return timings(comparisons, markdown_table,
                 [](const std::string& reason) { return fmt::format("- {}\n", markdown_text(reason)); });
}

std::string verdict_text(const Comparison& each) {
  const char* confirmed = each.is_confirmed() ? ", confirmed" : ", not confirmed";
  return fmt::format("{}{}", name_of(each.verdict), each.confirmation ? confirmed : "");
}

std::string interval_text(const Interval& ratio) {
  return fmt::format("{} ({} to {})", ratio_text(ratio.estimate), ratio_text(ratio.low), ratio_text(ratio.high));
}

std::string ratio_text(double ratio) {
  if (ratio >= 1e5 || ratio < 0.1) return fmt::format("{:.3g}", ratio);
  return fmt::format("{:.{}f}", ratio, ratio < 2 ? 3 : ratio < 10 ? 2 : 1);
}

std::string duration_text(double seconds) {
  // From here on, three digits would round up to the next unit or power of ten.
  constexpr double nearly_one = 0.9995;
  const auto in_unit = [&](double size, const char* unit) {
    const double count = seconds / size;
    return fmt::format("{:.{}f} {}", count, count < 10 * nearly_one ? 2 : count < 100 * nearly_one ? 1 : 0, unit);
  };
  if (seconds >= nearly_one) return in_unit(1, "s");
  if (seconds >= 1e-3 * nearly_one) return in_unit(1e-3, "ms");
  return seconds >= 1e-6 * nearly_one ? in_unit(1e-6, "µs") : in_unit(1e-9, "ns");
}

}  // namespace assay
