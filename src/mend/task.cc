#include "mend/task.h"

#include <fmt/ranges.h>

#include <set>

#include "base/toml.h"
#include "report/fault_text.h"
#include "subject/editable.h"
#include "subject/entry.h"
#include "subject/kernel.h"
#include "workflow/rerun.h"
#include "workflow/settings.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

std::string read_plain_name(const Json& value) {
  const std::string& name = as_text(value);
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_plain)) throw InputError("must be letters, digits, - and _");
  return name;
}

Task read_phase(const Json& table, const std::string& plan, const Casebook& book) {
  allow_only_keys(as_object(table), {"name", "task", "faults", "commands"});
  const std::string name = read_member(table, "name", read_plain_name);
  Task task{.id = plan + "." + name,
            .title = fmt::format("Phase {} of the plan {}", name, plan),
            .text = read_member(table, "task", as_text)};
  read_names(table, "faults", task.conditions.findings,
             [&](const std::string& id) { return book.find(id).lead().id(); });
  read_names(table, "commands", task.conditions.commands, std::identity());
  if (task.conditions.findings.empty() && task.conditions.commands.empty())
    throw InputError("it needs faults or commands, or nothing could show that it is done");
  return task;
}

// One patch cannot mend two trees.
void require_one_source(const Task& task, const Casebook& book) {
  const Subject subject = subject_of(task, book);
  for (const std::string& id : task.conditions.findings) {
    const Subject own = finder_of(book.history, book.history.find(id), task.choice).subject;
    if (own_tree(own) != own_tree(subject) || (!own.is_kernel() && own.name != subject.name))
      throw InputError("{} is a fault of {}, and the plan is for {}", id, own.label, subject.label);
  }
}

}  // namespace

Named Casebook::find(const std::string& id) const {
  const Named named = find_named(history, faults, id);
  if (named.fault == nullptr) throw InputError("{} is in no fault; 'assay repro' times it again", id);
  return named;
}

Subject subject_of(const Task& task, const Casebook& book) {
  if (!task.origin.empty()) return finder_of(book.history, book.history.find(task.origin), task.choice).subject;
  if (task.choice.kernel.empty() && task.choice.label.empty())
    throw InputError("a plan without faults needs 'subject' or 'kernel'");
  return task.choice.kernel.empty() ? find_subject(task.choice.label)
                                    : kernel_subject(task.choice.kernel, task.choice.label);
}

std::vector<std::string> topics_of(const Task& task, const Casebook& book) {
  std::vector<std::string> topics{task.id};
  for (const std::string& id : task.conditions.findings) {
    const Fault& fault = *book.find(id).fault;
    topics.push_back(fault.id);
    for (const StoredDiagnosis& each : fault.diagnoses) topics.push_back(each.diagnosis->op);
    for (const TrackedFinding* each : fault.findings)
      topics.insert(topics.end(), {each->id(), each->latest->topic, suite_of(*each)});
  }
  return topics;
}

Task task_for(const std::string& id, const SubjectChoice& choice, const Casebook& book) {
  const Named named = book.find(id);
  return {.id = named.fault->id,
          .title = title_of(*named.fault),
          .conditions = {{named.lead().id()}},
          .origin = named.lead().id(),
          .choice = choice};
}

std::vector<const Fault*> faults_to_mend(const SubjectChoice& choice, const Casebook& book) {
  const std::string function = choice.kernel.empty() ? "" : ":" + parse_function_name(choice.kernel).function;
  const auto is_chosen = [&](const RunSubject& stored) {
    if (!choice.kernel.empty()) return stored.is_kernel && stored.label.ends_with(function + suffix_of(stored.device));
    return choice.label.empty() || (!stored.is_kernel && stands_for(find_subject(choice.label), stored));
  };
  std::vector<const Fault*> faults;
  std::set<std::string> libraries;
  for (const Fault& each : book.faults) {
    const RunSubject& stored = each.lead().subject();
    if (each.state == FindingState::fixed || each.severity >= Severity::undecided || !is_chosen(stored)) continue;
    faults.push_back(&each);
    if (!stored.is_kernel) libraries.insert(stored.owner());
  }
  if (choice.label.empty() && libraries.size() > 1)
    throw InputError("the record has faults of {}; name yours with --on", fmt::join(libraries, ", "));
  return faults;
}

std::vector<Task> read_plan(const fs::path& file, SubjectChoice choice, const Casebook& book) {
  const Json document = read_versioned_toml(file, "assay_plan", 1);
  return within(file.string(), [&] {
    allow_only_keys(document, {"assay_plan", "name", "subject", "kernel", "phase"});
    const std::string plan = read_member(document, "name", read_plain_name);
    read_setting(document, "subject", choice.label, as_text);
    read_setting(document, "kernel", choice.kernel,
                 [&](const Json& name) { return fs::absolute(file.parent_path() / as_text(name)).string(); });
    std::vector<Task> phases;
    Conditions kept;
    for (const Json& table :
         within("[[phase]]", [&]() -> const Json& { return as_array(member(document, "phase")); })) {
      Task task = within(fmt::format("phase {}", phases.size() + 1), [&] { return read_phase(table, plan, book); });
      if (std::ranges::count(phases, task.id, &Task::id) > 0) throw InputError("two phases are '{}'", task.id);
      task.kept = kept;
      std::ranges::copy(task.conditions.findings, std::back_inserter(kept.findings));
      std::ranges::copy(task.conditions.commands, std::back_inserter(kept.commands));
      phases.push_back(std::move(task));
    }
    if (phases.empty()) throw InputError("there is no [[phase]]");
    for (Task& task : phases) {
      task.origin = kept.findings.empty() ? "" : kept.findings[0];
      task.choice = choice;
      require_one_source(task, book);
    }
    return phases;
  });
}

}  // namespace assay
