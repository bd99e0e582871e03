#include <fmt/format.h>

#include <memory>

#include "cli/grading.h"
#include "cli/records.h"
#include "workflow/audit.h"

namespace assay {
namespace {

struct AuditArguments {
  RecordArguments records;
  std::string tight_copy;
  bool strict = false;
};

void print_grouped(const std::string& title, const Json& entries, const std::function<std::string(const Json&)>& key) {
  std::map<std::string, std::vector<const Json*>> groups;
  for (const Json& entry : entries) groups[key(entry)].push_back(&entry);
  if (!groups.empty()) fmt::print("\n{}\n", title);
  for (const auto& [name, members] : groups) {
    const Json& first = *members.front();
    fmt::print("  {}: {}, as in {}{}\n", name, members.size(), as_text(first["place"]),
               first.contains("grade") ? ", " + describe(read_verdict(first)) : "");
  }
}

void print_audit(const Json& audit) {
  for (const auto& [worth, count] : audit["records"].items()) fmt::print("{:>7} {}\n", count.get<int>(), worth);
  const auto reason = [](const Json& entry) { return as_text(entry["reason"]); };
  print_grouped("Stored references that are off", audit["off"], [](const Json& entry) {
    return fmt::format("{} {}, {}", as_text(entry["op"]), as_text(entry["check"]), as_text(entry["grade"]));
  });
  print_grouped("Finite differences that miss the record's own tolerance", audit["inconsistent"],
                [](const Json& entry) { return as_text(entry["check"]); });
  print_grouped("Records that cannot be replayed", audit["unreplayable"], reason);
  print_grouped("Not stored, and recovered from the stored JVP", audit["incomplete"], reason);
  if (audit["sharpness"].empty()) return;
  fmt::print("\nPlanted errors\n  {:<18} {:>7} {:>20} {:>17} {:>16}\n", "", "planted", "passed by the record",
             "flagged by assay", "failed by assay");
  for (const Json& row : audit["sharpness"]) {
    const auto share = [&](const char* key) { return 100 * row[key].get<double>() / row["planted"].get<double>(); };
    fmt::print("  {} × {:<12} {:>7} {:>19.1f}% {:>16.1f}% {:>15.1f}%\n", as_text(row["check"]),
               row["factor"].get<double>(), row["planted"].get<int>(), share("passed_by_record"),
               share("flagged_by_assay"), share("failed_by_assay"));
  }
}

Exit run_audit(const AuditArguments& arguments, const CommonOptions& common) {
  const RecordFilter filter = arguments.records.filter();
  const Json audit =
      audit_database(Database(arguments.records.location), filter, {.seed = common.seed}, arguments.tight_copy);
  const Coverage coverage(audit["coverage"]);
  if (common.json) {
    print_json(audit);
  } else {
    print_audit(audit);
    print_coverage(coverage);
  }
  if (audit["broken_lines"] > 0) return Exit::bad_input;
  if (audit["records"].empty()) throw no_record_left();
  return exit_status(Tally(audit["counts"]).failures(arguments.strict) > 0, coverage);
}

Command audit_command() {
  auto arguments = std::make_shared<AuditArguments>();
  return {.name = "oracle audit",
          .summary = "Judge a database of oracles: its references, its tolerances, and what its records are worth",
          .example = "assay oracle audit tensor-ad-oracles/cases --tighten tight-cases",
          .options = arguments->records.options(
              {{"--tighten", &arguments->tight_copy, "A new folder for a copy with tight tolerances"},
               strict_option(arguments->strict)}),
          .run = [arguments](const CommonOptions& common) { return run_audit(*arguments, common); }};
}

const Registration registration(audit_command);

}  // namespace
}  // namespace assay
