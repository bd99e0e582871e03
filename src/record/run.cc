#include "record/run.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>

#include "base/build_info.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "program/case_file.h"
#include "subject/machine.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t longest_stem = 80;
constexpr std::size_t hash_digits = 8;

// Records are meant for public repositories, so they do not name the user's home folder.
std::string without_home(std::string text) {
  const char* variable = std::getenv("HOME");
  const std::string home = (fs::path(variable != nullptr ? variable : "/") / "").string();
  if (home.size() < 2) return text;
  for (std::size_t at = text.find(home); at != std::string::npos; at = text.find(home, at + 1)) {
    const bool starts_path =
        at == 0 || (std::isalnum(static_cast<unsigned char>(text[at - 1])) == 0 && text[at - 1] != '.');
    if (starts_path) text.replace(at, home.size(), "~/");
  }
  return text;
}

// A case's name is the user's text, and must not steer where the file goes.
std::string file_stem(const std::string& name) {
  std::string stem = name.substr(0, longest_stem);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
  return stem;
}

}  // namespace

Run::Run(const std::vector<std::string>& arguments, std::uint64_t seed) {
  Json command = Json::array({"assay"});
  for (const std::string& argument : arguments) command.push_back(without_home(argument));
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
  subjects.push_back(std::move(entry));
}

void Run::add_checks(const Case& test, const std::vector<CheckResult>& results, const std::string& topic,
                     std::optional<double> gap) {
  Json entry = {{"name", without_home(test.name)}, {"topic", topic}};
  if (!test.program.functions.empty()) {
    const std::string content = content_hash(test);
    entry["content"] = content;
    if (gap) entry.update({{"gap", *gap}, {"dtype", name_of(test.inputs.at(0).dtype())}});
    if (std::ranges::any_of(results, [](const CheckResult& each) { return fails(each.verdict.grade, true); })) {
      const std::string file = fmt::format("cases/{}-{}.json", file_stem(test.name), content.substr(0, hash_digits));
      files_[file] = json_text(case_json(test)) + "\n";
      entry["file"] = file;
    }
  }
  Json& list = entry["results"] = Json::array();
  for (CheckResult result : results) {
    if (result.verdict.grade == Grade::ok) result.verdict.evidence.reset();
    if (result.verdict.grade == Grade::ok && !gap) result.verdict.overall_digits.reset();
    result.verdict.reason = without_home(std::move(result.verdict.reason));
    list.push_back(result_json(result));
  }
  json_["cases"].push_back(std::move(entry));
}

void Run::add_search(Json summary, const std::vector<Tally>& tallies) {
  for (const Tally& tally : tallies) summary["counts"].push_back(tally.json());
  json_["search"] = std::move(summary);
  json_["findings"] = Json::array();
}

void Run::add_finding(const Finding& finding) {
  CheckResult result = finding.result;
  result.verdict.reason = without_home(std::move(result.verdict.reason));
  const std::string stem = fmt::format("cases/{}-{}-{}-{}", file_stem(finding.op), name_of(result.query.check),
                                       name_of(finding.dtype), json_["findings"].size() + 1);
  Json entry = {{"op", finding.op}, {"dtype", name_of(finding.dtype)}};
  entry.update(result_json(result));
  entry.update({{"modes", finding.modes},
                {"trigger", finding.trigger},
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
  if (const std::optional<Script>& script = finding.reproducer) {
    // As a JSON string, the evidence has no line break with which to leave its comment.
    entry["reproducer"] = stem + script->suffix;
    files_[stem + script->suffix] = fmt::format("{}{} {}: {}\n", script->text, script->suffix == ".py" ? "#" : "//",
                                                name_of(result.verdict.grade), json_text(describe(result.verdict)));
  }
  json_["findings"].push_back(std::move(entry));
}

void Run::add_measurement(const Json& measurement) {
  json_["measurements"].push_back(parse_json(without_home(json_text(measurement))));
}

void Run::add_explanation(const Json& explanation) {
  json_["explanations"].push_back(parse_json(without_home(json_text(explanation))));
}

fs::path Run::save(const fs::path& record, const std::string& report) const {
  const std::string text = json_text(json_) + "\n";
  std::string stamp = json_["started"];
  std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
  const fs::path draft = record / "runs" / fmt::format(".draft-{}", getpid());
  fs::remove_all(draft);
  write_file(draft / "run.json", text);
  write_file(draft / "report.md", report);
  for (const auto& [name, content] : files_) write_file(draft / name, content);

  fs::path folder = record / "runs" / fmt::format("{}-{}", stamp, content_hash(text).substr(0, hash_digits));
  std::error_code error;
  fs::rename(draft, folder, error);
  // The name holds the content's hash, so a folder of that name is this very run.
  if (error && !fs::exists(folder)) throw RunError("cannot write {}: {}", folder.string(), error.message());
  fs::remove_all(draft);
  return folder;
}

void prepare_record(const fs::path& record) {
  std::error_code error;
  fs::create_directories(record / "runs", error);
  if (!error && access((record / "runs").c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw InputError("cannot keep a record in {}: {}", record.string(), error.message());
}

}  // namespace assay
