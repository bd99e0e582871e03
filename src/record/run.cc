#include "record/run.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <regex>

#include "base/build_info.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "program/case_file.h"
#include "program/program_json.h"
#include "record/anonymous.h"
#include "subject/entry.h"
#include "subject/machine.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t longest_stem = 80;

// A case's name is the user's text, and must not steer where the file goes.
std::string file_stem(const std::string& name) {
  std::string stem = name.substr(0, longest_stem);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  return stem;
}

// A folder outside the home and the current one, such as a cluster's scratch space, often has the user's name in it.
std::string without_outer_folders(const std::string& argument) {
  static const std::regex absolute_path("(^|[=,])(/[^,]{1,4096})");
  std::string shown;
  std::string rest = argument;
  for (std::sregex_iterator each(argument.begin(), argument.end(), absolute_path), end; each != end; ++each) {
    const fs::path path = (*each)[2].str();
    const fs::path relative = path.lexically_relative(fs::current_path());
    shown += each->prefix().str() + (*each)[1].str();
    if (!relative.string().starts_with("..")) {
      shown += relative.string();
    } else {
      shown +=
          anonymous(path) != path.string() ? anonymous(path) : "…/" + (path / "").parent_path().filename().string();
    }
    rest = each->suffix();
  }
  return shown + rest;
}

// Writing a case may add a step to it, so the file's hash is not always the case's.
std::string content_read_back(const std::string& text, std::uint64_t seed) {
  return content_hash(read_case(parse_json(text), seed));
}

Json results_json(const std::vector<CheckResult>& results, bool keeps_digits) {
  Json list = Json::array();
  for (CheckResult result : results) {
    if (result.verdict.grade == Grade::ok) result.verdict.evidence.reset();
    if (result.verdict.grade == Grade::ok && !keeps_digits) result.verdict.overall_digits.reset();
    list.push_back(result_json(result));
  }
  return list;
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

Run::Run(const std::vector<std::string>& arguments, std::uint64_t seed) {
  Json command = Json::array({"assay"});
  for (const std::string& argument : arguments) command.push_back(without_outer_folders(argument));
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  json_ = {{"assay_run", run_format},
           {"started", fmt::format("{:%FT%TZ}", now)},
           {"command", command},
           {"seed", seed},
           {"assay", {{"version", version()}, {"reference_build", reference_build()}}},
           {"machine", machine_json(machine_profile())},
           {"subjects", Json::array()},
           {"cases", Json::array()},
           {"measurements", Json::array()}};
}

void Run::add_subject(const Subject& subject, const Identity& identity) {
  Json& subjects = json_["subjects"];
  if (std::ranges::any_of(subjects, [&](const Json& each) { return each["label"] == subject.label; })) return;
  Json entry = {{"label", subject.label}, {"mode", name_of(subject.mode)}};
  entry.update(identity_json(identity));
  if (subject.entry->kernel) entry["kernel"] = true;
  subjects.push_back(std::move(entry));
  if (identity.device != Device::cpu) json_["machine"] = machine_json(with_card(machine_profile(), find_card()));
}

std::string Run::add_checks(const Case& test, const std::vector<CheckResult>& results, const std::string& topic,
                            std::optional<double> gap) {
  const auto is_off = [](const CheckResult& each) { return fails(each.verdict.grade, true); };
  Json entry = {{"name", test.name}, {"topic", topic}};
  std::string file;
  if (!test.program.functions.empty()) {
    entry["content"] = content_hash(test);
    if (gap) entry.update({{"gap", *gap}, {"dtype", name_of(test.inputs.at(0).dtype())}});
    if (std::ranges::any_of(results, is_off)) {
      file = add_case(test);
      entry.update({{"file", file}, {"file_content", content_read_back(files_[file], json_["seed"])}});
    }
  }
  entry["results"] = results_json(results, gap.has_value());
  json_["cases"].push_back(std::move(entry));
  for (const CheckResult& result : results) coverage_.add(test, result);
  return file;
}

std::string Run::add_case(const Case& test) {
  std::string file =
      fmt::format("cases/{}-{}.json", file_stem(anonymous(test.name)), content_hash(test).substr(0, run_hash_digits));
  files_[file] = json_text(case_json(test)) + "\n";
  return file;
}

void Run::add_rerun(const std::string& id, const std::string& content, const Case& test,
                    const std::vector<CheckResult>& results, const std::string& topic) {
  Json entry = {{"name", test.name}, {"topic", topic}, {"finding", id}, {"results", results_json(results, false)}};
  if (!content.empty()) entry["content"] = content;
  json_["cases"].push_back(std::move(entry));
  for (const CheckResult& result : results) coverage_.add(test, result);
}

void Run::add_part(const std::string& key, const Json& part) { json_[key] = part; }

void Run::add_search(Json summary, const std::vector<Tally>& tallies) {
  for (const Tally& tally : tallies) summary["counts"].push_back(tally.json());
  json_["search"] = std::move(summary);
  json_["findings"] = Json::array();
}

std::string Run::add_finding(const Finding& finding) {
  const CheckResult& result = finding.result;
  const std::string stem = fmt::format("cases/{}-{}-{}-{}", file_stem(finding.op), name_of(result.query.check),
                                       name_of(finding.dtype), json_["findings"].size() + 1);
  Json entry = {{"op", finding.op}, {"dtype", name_of(finding.dtype)}};
  entry.update(result_json(result));
  entry.update({{"modes", finding.modes},
                {"trigger", finding.trigger},
                {"inputs", inputs_text(finding.test)},
                {"group", finding.group},
                {"first_case", finding.first_case},
                {"hits", finding.hits},
                {"confirmed", finding.is_confirmed},
                {"passing", finding.passing},
                {"case", stem + ".json"},
                {"reproducer", nullptr},
                {"waived", finding.waiver.empty() ? Json() : Json(finding.waiver)}});
  Json test = case_json(finding.test);
  test["notes"] = {
      {"subject", result.subject}, {"grade", name_of(result.verdict.grade)}, {"evidence", describe(result.verdict)}};
  files_[stem + ".json"] = json_text(test) + "\n";
  entry["content"] = content_read_back(files_[stem + ".json"], json_["seed"]);
  if (const std::optional<Script>& script = finding.reproducer) {
    // As a JSON string, the evidence has no line break with which to leave its comment.
    entry["reproducer"] = stem + script->suffix;
    files_[stem + script->suffix] = fmt::format("{}{} {}: {}\n", script->text, script->suffix == ".py" ? "#" : "//",
                                                name_of(result.verdict.grade), json_text(describe(result.verdict)));
  }
  json_["findings"].push_back(std::move(entry));
  return stem + ".json";
}

void Run::add_measurement(const Json& measurement) { json_["measurements"].push_back(measurement); }

void Run::add_explanation(const Json& explanation) { json_["explanations"].push_back(explanation); }

fs::path Run::save(const fs::path& record, const std::string& report) const {
  const std::string text = anonymous(json_text(json_)) + "\n";
  std::string stamp = json_["started"];
  std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
  fs::path folder = record / "runs" / fmt::format("{}-{}", stamp, content_hash(text).substr(0, run_hash_digits));
  for (const auto& [content, program] : programs_) {
    if (!fs::exists(record / program_file(content))) write_file(record / program_file(content), anonymous(program));
  }
  std::map<std::string, std::string> files{{"run.json", text}, {"report.md", report}};
  for (const auto& [name, content] : files_) files[name] = anonymous(content);
  // The name holds the content's hash, so a folder of that name is this very run.
  publish_folder(folder, files);
  return folder;
}

fs::path program_file(const std::string& content) { return fs::path("programs") / (file_stem(content) + ".json"); }

void prepare_record(const fs::path& record) {
  std::error_code error;
  fs::create_directories(record / "runs", error);
  if (!error && access((record / "runs").c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw InputError("cannot keep a record in {}: {}", record.string(), error.message());
}

}  // namespace assay
