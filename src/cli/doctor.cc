#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lists.h"
#include "base/progress.h"
#include "cli/command.h"
#include "host/machine.h"
#include "subject/entry.h"
#include "subject/launch.h"
#include "worker/worker.h"

namespace assay {
namespace {

struct Examination {
  Subject subject;
  bool installed = false;
  // Set where the worker started.
  std::optional<Identity> identity;
  std::string problem;
};

Examination examine(const Subject& subject, bool may_install) {
  Examination result{subject};
  try {
    if (may_install) install(subject);
    result.installed = may_install || is_installed(subject);
    if (result.installed) result.identity = Worker(subject).identity();
  } catch (const RunError& error) {
    result.problem = error.what();
  }
  return result;
}

std::string state_of(const Examination& examination) {
  if (examination.identity) return "ready";
  return examination.problem.empty() ? "not installed" : "broken";
}

std::vector<std::string> mode_names(const Subject& subject) {
  return mapped(subject.modes, [](Mode mode) { return std::string(name_of(mode)); });
}

Json examination_json(const Examination& examination) {
  const Subject& subject = examination.subject;
  const std::optional<Identity>& identity = examination.identity;
  Json json;
  json["subject"] = subject.label;
  json["source"] = name_of(subject.entry->source);
  json["state"] = state_of(examination);
  json["installed"] = examination.installed;
  json["version"] = identity ? identity->version : subject.entry->version;
  json["modes"] = mode_names(subject);
  json["derivatives"] = subject.entry->derivatives;
  json["identity"] = identity ? stored_json(*identity) : Json();
  json["problem"] = examination.problem.empty() ? Json() : Json(examination.problem);
  return json;
}

std::vector<std::string> row_of(const Examination& examination) {
  const Subject& subject = examination.subject;
  const std::optional<Identity>& identity = examination.identity;
  std::string version = identity ? identity->version : subject.entry->version;
  if (identity && !identity->commit.empty()) {
    version += fmt::format(" ({:.8}{})", identity->commit, identity->dirty ? ", edited" : "");
  }
  return {subject.label,
          state_of(examination),
          std::string(name_of(subject.entry->source)),
          version,
          fmt::format("{}", fmt::join(mode_names(subject), ", ")),
          identity ? identity->blas : ""};
}

void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.at(0).size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void print_machine(const Machine& machine) {
  std::vector<std::string> caches = mapped(
      machine.caches, [](const CpuCache& cache) { return fmt::format("{} {} KiB", cache.name, cache.bytes / 1024); });
  print_table(
      {{"Machine", machine.id},
       {"CPU", fmt::format("{} ({})", machine.cpu, machine.architecture)},
       {"Cores", fmt::format("{} physical, {} logical", machine.physical_cores, machine.logical_cores)},
       {"Flags", fmt::format("{}", fmt::join(machine.flags, " "))},
       {"Caches", fmt::format("{}", fmt::join(caches, ", "))},
       {"Memory", fmt::format("{:.1f} GiB", static_cast<double>(machine.memory_bytes) * 0x1p-30)},
       {"Kernel", machine.kernel},
       {"Huge pages", machine.hugepages},
       {"GPU", machine.card ? fmt::format("{} (CUDA {})", machine.card->name, machine.card->cuda_version) : "none"},
       {"Cache folder", cache_directory().string()}});
}

Exit run_doctor(const std::vector<std::string>& names, const CommonOptions& common) {
  std::vector<Subject> subjects = names.empty() ? known_subjects() : std::vector<Subject>{};
  for (const std::string& name : names) subjects.push_back(find_subject(name));

  Json list = Json::array();
  std::vector<std::vector<std::string>> rows{{"Subject", "State", "Source", "Version", "Modes", "BLAS"}};
  Exit status = Exit::passed;
  for (const Subject& subject : subjects) {
    const Examination examination = examine(subject, !names.empty());
    list.push_back(examination_json(examination));
    rows.push_back(row_of(examination));
    if (examination.problem.empty()) continue;
    tell("assay: {}\n", examination.problem);
    status = Exit::could_not_run;
  }

  const std::optional<Card> card = card_if_any();
  const Machine machine = card ? with_card(machine_profile(), *card) : machine_profile();
  if (common.json) {
    print_json({{"subjects", list}, {"machine", stored_json(machine)}});
    return status;
  }
  print_table(rows);
  if (std::ranges::any_of(rows, [](const auto& row) { return row[1] == "not installed"; })) {
    fmt::print("\nA subject is installed on first use, or by 'assay doctor NAME'.\n");
  }
  fmt::print("\n");
  print_machine(machine);
  return status;
}

const Registration doctor_command(run_doctor, [](std::vector<std::string>& names) -> Command {
  return {.name = "doctor",
          .summary = "List the subjects, their versions and BLAS, and this machine's profile",
          .example = "assay doctor torch,jax",
          .options = {of_subjects(
              {"--on,subjects", &names, "Subjects to install and start; without any, nothing is installed"})}};
});

}  // namespace
}  // namespace assay
