#include <ranges>
#include <set>

#include "report/condition_text.h"
#include "report/finding_text.h"
#include "report/site.h"

namespace assay {
namespace {

TemplateData cell_data(const OpCell& cell) {
  return {{"state", name_of(cell.state)},
          {"passed", cell.passed},
          {"failed", cell.failed},
          {"fault", cell.fault != nullptr ? cell.fault->id : ""}};
}

// A row for each query, and a column for each dtype.
TemplateData grid_data(const SubjectGrades& own, const std::map<CellPlace, OpCell>& cells) {
  std::set<std::optional<Dtype>> dtypes;
  std::set<std::pair<Check, std::string>> queries;
  for (const auto& [place, cell] : cells) {
    dtypes.insert(place.dtype);
    queries.emplace(place.check, place.nesting);
  }
  TemplateData data{{"name", version_text(*own.latest.subject)}, {"rows", nullptr}};
  data["dtypes"] =
      mapped(dtypes, [](std::optional<Dtype> each) { return each ? name_of(*each) : "dtype not recorded"; });
  for (const auto& [check, nesting] : queries) {
    TemplateData& row = data["rows"].emplace_back(
        TemplateData{{"check", meaning_of(check)}, {"way", nesting.size() > 1 ? nesting_text(nesting) : ""}});
    for (const std::optional<Dtype> dtype : dtypes) {
      const auto found = cells.find({check, nesting, dtype});
      row["cells"].push_back(cell_data(found != cells.end() ? found->second : OpCell{}));
    }
  }
  return data;
}

}  // namespace

void render_op_pages(const Site& site) {
  TemplateData matrix{{"title", "Ops"}};
  matrix["subjects"] =
      mapped(site.grades | std::views::values, [](const SubjectGrades& own) { return own.latest.subject->name(); });
  for (const Op& op : op_table()) {
    TemplateData data{{"title", op.name}, {"grids", nullptr}, {"faults", nullptr}};
    TemplateData& row = matrix["ops"].emplace_back(
        TemplateData{{"name", op.name}, {"page", page_of("op", op.name)}, {"states", nullptr}});
    for (const auto& [name, own] : site.grades) {
      row["states"].push_back(name_of(own.state_of(op)));
      if (own.state_of(op) > CellState::unsupported) data["grids"].push_back(grid_data(own, own.ops.at(&op)));
      if (own.state_of(op) == CellState::unsupported) data["lacking"].push_back(name);
    }
    for (const Fault& fault : site.faults) {
      const auto is_of_op = [&](const TrackedFinding* each) {
        return !each->is_gap() && each->latest->topic == op.name;
      };
      const auto blames_op = [&](const StoredDiagnosis& each) { return each.diagnosis->op == op.name; };
      if (std::ranges::any_of(fault.findings, is_of_op) || std::ranges::any_of(fault.diagnoses, blames_op))
        data["faults"].push_back(fault_row(fault));
    }
    site.page(page_of("op", op.name), "op", std::move(data));
  }
  site.page("ops.html", "ops", std::move(matrix));
}

}  // namespace assay
