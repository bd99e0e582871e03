#pragma once

#include <map>
#include <memory>
#include <optional>

#include "fuzz/form.h"
#include "judge/verdict.h"
#include "worker/worker.h"

namespace assay {

// A failing case, with what it takes to vary it.
struct Specimen {
  Case test;
  // Makes the program for other shapes and dtypes. Absent where only the values can vary.
  std::optional<Form> form;
  // The values that a kernel takes. Null for any.
  std::shared_ptr<const ValueSpec> bounds;
  bool is_by_ratios = false;

  // Null unless the form is one op.
  [[nodiscard]] const Op* op() const { return form && !form->calls.empty() ? form->calls[0].op : nullptr; }
  // The positions of the floating inputs, without a module's parameters.
  [[nodiscard]] Indices arguments_of(const Case& variant) const;
};

struct Trial {
  Query query;
  Answer answer;
  Verdict verdict;
  // Whether the subject's process ended.
  bool has_died = false;

  // A time-out is no evidence of a wrong answer.
  [[nodiscard]] bool has_failed() const;
  [[nodiscard]] bool has_passed() const;
};

// Whether both verdicts have one grade, and if that is `crashed`, one message but for its numbers and lists.
bool fail_alike(const Verdict& a, const Verdict& b);
// A crash's message without what changes from case to case.
std::string gist_of(const Verdict& crash);

// Every nesting of every check of that order, with the gradients first.
std::vector<Query> queries_of_order(int order);
// Throws an InputError for a nesting that no check has.
Query query_of(const std::string& nesting);

// One thread's processes, each of which starts when its subject is first tried.
class Lab {
 public:
  explicit Lab(std::uint64_t seed) : seed_(seed) {}

  Worker& worker_of(const Subject& subject);
  std::map<std::string, Worker>& workers() { return workers_; }

  // It draws the probes that the case lacks. A thorough trial has the work limit of `check`, and not that of a hunt.
  Trial run(const Subject& subject, Case test, const Query& query, bool is_by_ratios, bool is_thorough = false);

 private:
  std::uint64_t seed_;
  std::map<std::string, Worker> workers_;
};

}  // namespace assay
