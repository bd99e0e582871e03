#include <fmt/ranges.h>

#include <algorithm>

#include "report/finding_text.h"
#include "report/site.h"
#include "subject/environment.h"

namespace assay {
namespace {

struct Cell {
  Grade grade = Grade::unsupported;
  const TrackedFinding* finding = nullptr;
};

// One subject at the latest of its versions that was checked.
struct Column {
  Occasion latest;
  std::map<std::pair<const Op*, Check>, Cell> cells;

  [[nodiscard]] const Cell* find(const Op& op, Check check) const {
    const auto found = cells.find({&op, check});
    return found == cells.end() ? nullptr : &found->second;
  }
};

using Columns = std::map<std::string, Column>;

Columns columns_of(const History& history) {
  Columns columns;
  const auto for_each_grade = [&](auto visit) {
    for (const RunSummary& run : history.runs) {
      for (const GradedOp& each : run.grades)
        visit(columns[run.subjects[each.subject].name()], Occasion{&run, &run.subjects[each.subject]}, each);
    }
  };
  for_each_grade([](Column& column, const Occasion& occasion, const GradedOp&) {
    if (column.latest.run == nullptr || comes_before(column.latest, occasion)) column.latest = occasion;
  });
  for_each_grade([](Column& column, const Occasion& occasion, const GradedOp& each) {
    if (occasion.subject->version != column.latest.subject->version ||
        occasion.subject->commit != column.latest.subject->commit)
      return;
    Grade& grade = column.cells[{&op_table()[each.op], each.check}].grade;
    // What some cases leave undecided, others have checked.
    const auto rank = [](Grade one) { return one == Grade::undecided ? 1.5 : static_cast<double>(one); };
    if (rank(each.grade) > rank(grade)) grade = each.grade;
  });
  for (const TrackedFinding& each : history.findings) {
    const Op* op = each.is_gap() || each.state == FindingState::fixed ? nullptr : find_op(each.incident->topic);
    if (op == nullptr) continue;
    Column& column = columns[each.subject().name()];
    if (column.latest.run == nullptr) column.latest = {each.run, &each.subject()};
    Cell& cell = column.cells[{op, each.incident->check}];
    if (cell.finding == nullptr) cell = {each.incident->grade, &each};
  }
  return columns;
}

Html cell_html(const Cell* cell, Check check) {
  const std::string grade = cell == nullptr ? "unchecked" : std::string(name_of(cell->grade));
  Html::Attributes attributes{{"class", "cell " + grade}, {"title", fmt::format("{}: {}", name_of(check), grade)}};
  if (cell != nullptr && cell->finding != nullptr) attributes.emplace_back("href", finding_page(*cell->finding));
  return Html::element("a", std::string(name_of(check)), attributes);
}

Html matrix_html(const Columns& columns) {
  if (columns.empty()) return paragraph("No op was checked.");
  Html legend;
  for (const Grade grade : all_grades) legend += badge(name_of(grade));
  Row headings{"Op"};
  for (const auto& [name, column] : columns) headings.push_back(version_text(*column.latest.subject));
  std::vector<HtmlRow> rows;
  for (const Op& op : op_table()) {
    HtmlRow& row = rows.emplace_back(HtmlRow{op.name});
    for (const auto& [name, column] : columns) {
      Html cells;
      for (const Check check : all_checks) cells += cell_html(column.find(op, check), check);
      row.push_back(cells);
    }
  }
  return paragraph("The worst grade of each check over all dtypes and inputs. A failing one links to its finding.") +
         paragraph(legend + badge("unchecked")) + html_table(headings, rows);
}

HtmlRow listing(const std::string& what, const std::vector<std::string>& names) {
  return {what, std::to_string(names.size()), fmt::format("{}", fmt::join(names, ", "))};
}

Html unchecked_ops_html(const Column& column) {
  std::vector<std::string> never_run;
  std::vector<std::string> lacking;
  std::map<Check, std::vector<std::string>> open;
  for (const Op& op : op_table()) {
    std::vector<Check> undecided;
    std::size_t run = 0;
    std::size_t unsupported = 0;
    for (const Check check : all_checks) {
      const Cell* cell = column.find(op, check);
      run += cell != nullptr ? 1 : 0;
      unsupported += cell != nullptr && cell->grade == Grade::unsupported ? 1 : 0;
      if (cell == nullptr || !is_checked(cell->grade) || cell->grade == Grade::undecided) undecided.push_back(check);
    }
    if (run == unsupported) {
      (run == 0 ? never_run : lacking).push_back(op.name);
      continue;
    }
    for (const Check check : undecided) open[check].push_back(op.name);
  }
  std::vector<HtmlRow> rows{listing("Never run", never_run), listing("Unsupported", lacking)};
  for (const auto& [check, names] : open)
    rows.push_back(listing(fmt::format("Others with no verdict on {}", name_of(check)), names));
  return html_table({"", "Ops", "Which"}, rows);
}

Html untimed_html(const Timelines& timelines, const std::vector<std::string>& workloads) {
  std::map<Pairing, std::vector<std::string>> untimed;
  std::vector<HtmlRow> invalid;
  for (const auto& [workload, by_pairing] : timelines) {
    for (const auto& [pairing, timeline] : by_pairing) {
      std::erase(untimed.try_emplace(pairing, workloads).first->second, workload);
      if (const TimedEntry& latest = *timeline.back().second; latest.verdict == Speed::invalid)
        invalid.push_back({link(workload, entry_page(workload)), pairing.text(), latest.reason});
    }
  }
  std::vector<HtmlRow> rows;
  if (untimed.empty()) rows.push_back(listing("Any", workloads));
  for (const auto& [pairing, names] : untimed)
    rows.push_back(listing(pairing.text() + " on " + pairing.machine, names));
  const Html body =
      heading("Built-in workloads that were never timed") + html_table({"Subjects", "Entries", "Which"}, rows);
  return invalid.empty()
             ? body
             : body + heading("Timings that gave no ratio") + html_table({"Entry", "Subjects", "Why"}, invalid);
}

}  // namespace

void write_coverage_pages(const History& history, const Timelines& timelines, const std::vector<std::string>& workloads,
                          const PageSink& sink) {
  const Columns columns = columns_of(history);
  sink("matrix.html", "Ops, checks and libraries", matrix_html(columns));
  Html body = paragraph(
      "Only the subjects and modes below were checked at all, on CPUs. A hunt counts here only where it found "
      "something.");
  if (!history.problems.empty()) body += heading("Files that could not be read");
  for (const std::string& problem : history.problems) body += paragraph(fit_for_record(problem));
  for (const auto& [name, column] : columns)
    body += heading(version_text(*column.latest.subject)) + unchecked_ops_html(column);
  sink("coverage.html", "What was not checked", body + untimed_html(timelines, workloads));
}

}  // namespace assay
