#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "fuzz/hunt.h"
#include "record/run_data.h"

namespace assay {

// Where a record keeps the workload with that `content_hash`. All its runs share the file.
std::filesystem::path program_file(const std::string& content);

// The types of a case's inputs, and the elements of the smallest.
std::string inputs_text(const Case& test);

// A run that is being made: its data, and the files that go into its folder.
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
  // Keeps a case whatever its results, and returns its path likewise, and the `content_hash` of what the file holds.
  std::pair<std::string, std::string> add_case(const Case& test);
  // As `add_checks`, for a case of the finding `id`. The record already holds that case, under `content` if known.
  void add_rerun(const std::string& id, const std::string& content, const Case& test,
                 const std::vector<CheckResult>& results, const std::string& topic);
  // Keeps how far the search went, without its coverage and its findings.
  SearchExtent& add_search(const Hunt& found) {
    return data_.search.emplace(SearchExtent{found.cases, found.seconds, found.topics, found.tallies});
  }
  // Adds the finding with its case and its reproducer, and returns the case's path. Call `add_search` first.
  std::string add_finding(const Finding& finding);
  // The text of a workload's `program_file`.
  void add_program(const std::string& content, std::string text) { programs_[content] = std::move(text); }
  // Another file of the run's folder.
  void add_file(const std::string& name, std::string content) { files_[name] = std::move(content); }

  // The time that starts its folder's name.
  [[nodiscard]] const std::string& stamp() const { return stamp_; }
  // For the parts that have no file of their own, such as measurements.
  RunData& data() { return data_; }
  // `add_checks` and `add_rerun` add to it.
  Coverage& coverage() { return coverage_; }
  // The data as a reader will get it, with evidence rounded to the digits that are stored.
  [[nodiscard]] RunData read_back() const;

  // Writes a new folder under `record`/runs, whole or not at all, and returns it. `report` gives its report.md.
  std::filesystem::path save(const std::filesystem::path& record,
                             const std::function<std::string(const RunData&)>& report);

 private:
  // Large tensors go into a file beside it. Writing may add a step to a case, so this returns the `content_hash` of
  // what a reader gets.
  std::string write_case(const Case& test, const std::string& file, const CheckResult* result = nullptr);

  RunData data_;
  std::string stamp_;
  Coverage coverage_;
  // By path within the run's folder.
  std::map<std::string, std::string> files_;
  // The workloads' texts, by their `content_hash`.
  std::map<std::string, std::string> programs_;
};

// The `Run::stamp` of the run whose folder has that name.
std::string stamp_of(const std::string& run_name);

// Adds what the hunt covered and reached to a run that has its subjects. The findings are the caller's to add.
void add_hunt(Run& run, const Hunt& found, const Target& target);

// Throws an InputError unless runs can be written under `record`. A long run calls this before it starts.
void prepare_record(const std::filesystem::path& record);

// The folders of a record's runs, oldest first. Throws an InputError where there is no record.
std::vector<std::filesystem::path> run_folders(const std::filesystem::path& record);

// Throws an InputError that names the file, for a run that is damaged, was changed, or is in a newer format.
RunData read_run(const std::filesystem::path& folder);

}  // namespace assay
