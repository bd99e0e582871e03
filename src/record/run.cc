#include "record/run.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <utility>

#include "base/build_info.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/progress.h"
#include "fuzz/triage.h"
#include "program/case_bundle.h"
#include "program/case_file.h"
#include "program/program_json.h"
#include "record/anonymous.h"
#include "subject/entry.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t longest_stem = 80;

std::string short_hash(std::string_view hash) { return std::string(hash.substr(0, 8)); }

// A case's name is the user's text, and must not steer where the file goes.
std::string file_stem(const std::string& name) {
  std::string stem = name.substr(0, longest_stem);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  return stem;
}

// A folder outside the home and the current one, such as a cluster's scratch space, often has the user's name in it.
std::string shown_path(const fs::path& path) {
  const fs::path relative = path.lexically_relative(fs::current_path());
  if (!relative.string().starts_with("..")) return relative;
  return anonymous(path) != path.string() ? anonymous(path) : "…/" + (path / "").parent_path().filename().string();
}

// An absolute path starts the argument or follows '=' or ',', and ends at the next comma.
std::string without_outer_folders(std::string argument) {
  for (std::size_t at = argument.find('/'); at != std::string::npos; at = argument.find('/', at + 1)) {
    const std::string path = argument.substr(at, argument.find(',', at) - at);
    if (path.size() == 1 || (at > 0 && argument[at - 1] != '=' && argument[at - 1] != ',')) continue;
    const std::string shown = shown_path(path);
    argument.replace(at, path.size(), shown);
    at += shown.size();
  }
  return argument;
}

constexpr std::string_view tensors_suffix = ".safetensors";

std::string case_path(const Case& test) {
  return fmt::format("cases/{}-{}.json", file_stem(anonymous(test.name)), short_hash(content_hash(test)));
}

// The evidence of passing results would be most of a run's size.
std::vector<CheckResult> compacted(std::vector<CheckResult> results, bool keeps_digits) {
  for (CheckResult& result : results) {
    if (result.verdict.grade == Grade::ok) result.verdict.evidence.reset();
    if (result.verdict.grade == Grade::ok && !keeps_digits) result.verdict.overall_digits.reset();
  }
  return results;
}

}  // namespace

// After shrinking, the shapes and the few values that are left are most of the diagnosis.
std::string inputs_text(const Case& test) {
  constexpr Index most_shown = 4;
  std::vector<std::string> parts;
  for (const Tensor& input : test.inputs) {
    parts.push_back(describe(input.type()));
    if (input.size() <= most_shown) parts.back() += " = " + json_text(tensor_json(input)["data"]);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

Run::Run(const std::vector<std::string>& arguments, std::uint64_t seed)
    : data_{.command = {"assay"},
            .seed = seed,
            .assay = {std::string(version()), std::string(reference_build())},
            .machine = machine_profile()} {
  const auto now = std::chrono::system_clock::now();
  data_.started = fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(now));
  // Names give the order of runs, and a script can make several in one second.
  stamp_ = fmt::format("{:%Y%m%dT%H%M%SZ}", std::chrono::floor<std::chrono::milliseconds>(now));
  for (const std::string& argument : arguments) data_.command.push_back(without_outer_folders(argument));
}

void Run::add_subject(const Subject& subject, const Identity& identity) {
  if (std::ranges::count(data_.subjects, subject.label, &RunSubject::label) > 0) return;
  data_.subjects.push_back({identity, subject.label, std::string(name_of(subject.mode)), subject.is_kernel()});
  if (identity.device != Device::cpu) data_.machine = with_card(machine_profile(), find_card());
}

std::string Run::add_checks(const Case& test, const std::vector<CheckResult>& results, const std::string& topic,
                            std::optional<double> gap) {
  for (const CheckResult& result : results) coverage_.add(test, result);
  CheckedCase& entry = data_.cases.emplace_back(
      CheckedCase{.name = test.name, .topic = topic, .results = compacted(results, gap.has_value())});
  if (test.program.functions.empty()) return {};
  entry.content = content_hash(test);
  entry.gap = gap;
  if (!test.inputs.empty()) entry.dtype = main_dtype(test);
  if (std::ranges::any_of(results, [](const CheckResult& each) { return fails(each.verdict.grade, true); })) {
    entry.file = case_path(test);
    entry.file_content = write_case(test, entry.file);
  }
  return entry.file;
}

std::pair<std::string, std::string> Run::add_case(const Case& test) {
  const std::string file = case_path(test);
  return {file, write_case(test, file)};
}

std::string Run::write_case(const Case& test, const std::string& file, const CheckResult* result) {
  const fs::path tensor_file = fs::path(file).replace_extension(tensors_suffix);
  CaseBundle bundle = bundle_of(test, tensor_file.filename());
  if (result != nullptr) {
    bundle.json["notes"] = {{"subject", result->subject},
                            {"grade", name_of(result->verdict.grade)},
                            {"evidence", describe(result->verdict)}};
  }
  files_[file] = json_text(bundle.json) + "\n";
  if (!bundle.large.empty()) files_[tensor_file] = safetensors_bytes(bundle.large);
  return content_hash(read_bundle({parse_json(files_[file]), bundle.large}, data_.seed));
}

void Run::add_rerun(const std::string& id, const std::string& content, const Case& test,
                    const std::vector<CheckResult>& results, const std::string& topic) {
  data_.cases.push_back(
      {.name = test.name, .topic = topic, .content = content, .finding = id, .results = compacted(results, false)});
  for (const CheckResult& result : results) coverage_.add(test, result);
}

std::string Run::add_finding(const Finding& finding) {
  const CheckResult& result = finding.result;
  const std::string stem = fmt::format("cases/{}-{}-{}-{}", file_stem(finding.op), name_of(result.query.check),
                                       name_of(finding.dtype), data_.findings.size() + 1);
  StoredFinding& stored =
      data_.findings.emplace_back(StoredFinding{finding, stem + ".json", "", inputs_text(finding.test)});
  stored.content = write_case(std::exchange(stored.test, {}), stored.case_file, &result);
  if (const std::optional<Script> script = std::exchange(stored.reproducer, std::nullopt)) {
    stored.reproducer_file = stem + script->suffix;
    // As a JSON string, the evidence has no line break with which to leave its comment.
    files_[stored.reproducer_file] = fmt::format("{}{} {}: {}\n", script->text, script->suffix == ".py" ? "#" : "//",
                                                 name_of(result.verdict.grade), json_text(describe(result.verdict)));
  }
  return stored.case_file;
}

RunData Run::read_back() const { return read_stored<RunData>(stored_json(data_)); }

fs::path Run::save(const fs::path& record, const std::function<std::string(const RunData&)>& report) {
  data_.coverage = coverage_.rows();
  const std::string text = anonymous(json_text(stored_json(data_))) + "\n";
  fs::path folder = record / "runs" / fmt::format("{}-{}", stamp_, short_hash(content_hash(text)));
  for (const auto& [content, program] : programs_) {
    if (!fs::exists(record / program_file(content))) write_file(record / program_file(content), anonymous(program));
  }
  std::map<std::string, std::string> files{{"run.json", text}};
  try {
    files["report.md"] = report(read_stored<RunData>(parse_json(text)));
  } catch (const std::exception& error) {
    // The measurements may have taken hours, and a template can vanish meanwhile, as in an upgrade.
    tell("assay: the run is kept without its report: {}\n", error.what());
  }
  for (const auto& [name, content] : files_)
    files[name] = name.ends_with(tensors_suffix) ? content : anonymous(content);
  // The name holds the content's hash, so a folder of that name is this very run.
  publish_folder(folder, files);
  return folder;
}

void add_hunt(Run& run, const Hunt& found, const Target& target) {
  SearchExtent& search = run.add_search(found);
  for (std::size_t s = 0; s < found.reaches.size(); ++s)
    search.reach.push_back(found.reaches[s].summary(run.data().subjects.at(s).label, target));
  run.coverage() += found.coverage;
}

std::string stamp_of(const std::string& run_name) { return run_name.substr(0, run_name.find('-')); }

fs::path program_file(const std::string& content) { return fs::path("programs") / (file_stem(content) + ".json"); }

void prepare_record(const fs::path& record) {
  std::error_code error;
  fs::create_directories(record / "runs", error);
  if (!error && access((record / "runs").c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw InputError("cannot keep a record in {}: {}", record.string(), error.message());
}

std::vector<fs::path> run_folders(const fs::path& record) {
  std::error_code error;
  std::vector<fs::path> folders;
  for (const fs::directory_entry& each : fs::directory_iterator(record / "runs", error)) {
    if (each.is_directory() && !each.path().filename().string().starts_with('.')) folders.push_back(each.path());
  }
  if (error) throw InputError("there is no record in {}: {}; --record names it", record.string(), error.message());
  std::ranges::sort(folders);
  return folders;
}

RunData read_run(const fs::path& folder) {
  const fs::path file = folder / "run.json";
  std::string text = read_file(file);
  return within(file.string(), [&] {
    auto run = read_stored<RunData>(parse_json(text));
    // Git may change the line's ending.
    text.erase(text.find_last_not_of("\r\n") + 1);
    if (!folder.filename().string().ends_with(short_hash(content_hash(text + "\n"))))
      throw InputError("was changed after it was written: its hash is not the one in its folder's name");
    return run;
  });
}

}  // namespace assay
