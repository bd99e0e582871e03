#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/json.h"
#include "judge/coverage.h"
#include "judge/tally.h"
#include "record/finding.h"

namespace assay {

constexpr int run_format = 1;
constexpr std::size_t run_hash_digits = 8;

// Where a record keeps the workload with that `content_hash`. All its runs share the file.
std::filesystem::path program_file(const std::string& content);

// The types of a case's inputs, and the elements of the smallest.
std::string inputs_text(const Case& test);

// Everything that one command measured, with its provenance. The format is in docs/record.md.
class Run {
 public:
  // `arguments` is the command line after the program's name.
  Run(const std::vector<std::string>& arguments, std::uint64_t seed);

  // Keeps one entry for each label.
  void add_subject(const Subject& subject, const Identity& identity);
  // Keeps the case itself if a subject failed it or was imprecise. Reports group cases by `topic`, such as an op.
  // Returns the kept case's path within the run's folder, or nothing.
  std::string add_checks(const Case& test, const std::vector<CheckResult>& results, const std::string& topic,
                         std::optional<double> gap = {});
  // Keeps a case whatever its results, and returns its path likewise.
  std::string add_case(const Case& test);
  // As `add_checks`, for a case of the finding with that id. The record has it already, as `content` if that is known.
  void add_rerun(const std::string& id, const std::string& content, const Case& test,
                 const std::vector<CheckResult>& results, const std::string& topic);
  // For a search that keeps no passing case: what it was, and how many results of each grade each subject had.
  void add_search(Json summary, const std::vector<Tally>& tallies);
  // For results that neither `add_checks` nor `add_rerun` has seen.
  void add_coverage(const Coverage& coverage) { coverage_ += coverage; }
  // Keeps its case and its reproducer, and returns the case's path.
  std::string add_finding(const Finding& finding);
  // What only some commands store, such as a study's series or an audit's ledger.
  void add_part(const std::string& key, const Json& part);
  // The text of a workload's `program_file`.
  void add_program(const std::string& content, std::string text) { programs_[content] = std::move(text); }
  // Another file of the run's folder.
  void add_file(const std::string& name, std::string content) { files_[name] = std::move(content); }
  // Of the git repository that the cases came from.
  void add_source_commit(const std::string& commit) { json_["source_commit"] = commit; }
  // One workload's raw samples, from `measurement_json`.
  void add_measurement(const Json& measurement);
  // From `explanation_json`.
  void add_explanation(const Json& explanation);

  [[nodiscard]] const Json& json() const { return json_; }
  [[nodiscard]] const Coverage& coverage() const { return coverage_; }
  Coverage& coverage() { return coverage_; }

  // Writes a new folder under `record`/runs, whole or not at all, and returns it.
  [[nodiscard]] std::filesystem::path save(const std::filesystem::path& record, const std::string& report) const;

 private:
  Json json_;
  Coverage coverage_;
  // By path within the run's folder.
  std::map<std::string, std::string> files_;
  // By content.
  std::map<std::string, std::string> programs_;
};

// Throws an InputError unless runs can be written under `record`. A long run calls this before it starts.
void prepare_record(const std::filesystem::path& record);

}  // namespace assay
