#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "judge/panel.h"

namespace assay {

// For each subject and check: how many results were decided, at what largest size, and why others were not.
class Coverage {
 public:
  Coverage() = default;
  // From `json`.
  explicit Coverage(const Json& rows);

  // Makes the check due, even if no result for it ever comes.
  void ask(const std::string& subject, Check check);
  // Makes it a shortfall if this subject has nothing decided, whatever the others have.
  void require(const std::string& subject) { required_.insert(subject); }
  void add(const Case& test, const std::string& subject, Check check, const Verdict& verdict);
  void add(const Case& test, const CheckResult& result);
  Coverage& operator+=(const Coverage& other);

  [[nodiscard]] bool empty() const { return rows_.empty(); }
  // One line that names each check that was due and never decided, with the cause. Empty where there is none.
  [[nodiscard]] std::string shortfall() const;
  // The rows that fall short come last.
  [[nodiscard]] Json json() const;

 private:
  struct Row {
    std::string subject;
    Check check = Check::value;
    bool is_asked = false;
    Index decided = 0;
    // The elements of the largest input or output among the decided cases.
    Index largest = 0;
    Index undecided = 0;
    Index unsupported = 0;
    Index vacuous = 0;
    // Why the first result of `leading_grade` was not decided.
    std::string cause;

    // Of the grades that decide nothing, the one that says most about this row.
    [[nodiscard]] Grade leading_grade() const;
    [[nodiscard]] std::string cause_text() const;
  };

  Row& row_of(const std::string& subject, Check check);
  void merge(const Row& more);
  [[nodiscard]] bool has_decided(const std::string& subject) const;
  [[nodiscard]] bool falls_short(const Row& row) const;

  // By subject, in the order in which they came, and then by check.
  std::vector<Row> rows_;
  std::set<std::string> required_;
};

}  // namespace assay
