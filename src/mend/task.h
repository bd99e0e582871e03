#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/fields.h"
#include "workflow/finder.h"

namespace assay {

// What must hold once a task is done.
struct Conditions {
  // Each stands for its fault, which must be mended.
  std::vector<std::string> findings;
  // Each must pass in a shell at the top of the tree.
  std::vector<std::string> commands;
};

// One piece of work for a worker: a fault, or a phase of a plan.
struct Task {
  // It is the name of the task's folder too.
  std::string id;
  std::string title;
  // What a plan asks for, in the maintainer's words.
  std::string text;
  Conditions conditions;
  // Those of the phases before it, and the files of their patches.
  Conditions kept;
  std::vector<std::string> earlier_patches;
  // The finding whose subject is mended. Where it is empty, `choice` alone names the subject.
  std::string origin;
  SubjectChoice choice;
};

void fields(auto& io, MaybeConst<Conditions> auto& each) {
  keys(io, "findings", each.findings, "commands", each.commands);
}

void fields(auto& io, MaybeConst<Task> auto& task) {
  keys(io, "id", task.id, "title", task.title, "text", task.text, "conditions", task.conditions, "kept", task.kept,
       "earlier_patches", task.earlier_patches, "origin", task.origin, "on", task.choice.label, "kernel",
       task.choice.kernel);
}

// A record's findings with their faults, which point into it.
struct Casebook {
  explicit Casebook(const std::filesystem::path& record) : history(record), faults(faults_of(history)) {}

  // Throws an InputError unless the id names a fault, or a finding of one.
  [[nodiscard]] Named find(const std::string& id) const;

  History history;
  std::vector<Fault> faults;
};

Subject subject_of(const Task& task, const Casebook& book);

// The ops, suites, workloads and ids by which a decision can be about the task.
std::vector<std::string> topics_of(const Task& task, const Casebook& book);

Task task_for(const std::string& id, const SubjectChoice& choice, const Casebook& book);

// The open faults of the chosen subject, worst first. Without a choice, the record must hold those of one library.
std::vector<const Fault*> faults_to_mend(const SubjectChoice& choice, const Casebook& book);

// The phases of a plan file, in order and without `earlier_patches`. Throws an InputError that names the place.
std::vector<Task> read_plan(const std::filesystem::path& file, SubjectChoice choice, const Casebook& book);

}  // namespace assay
