#include "report/verify_screen.h"

#include <fmt/color.h>
#include <fmt/ranges.h>

#include <ranges>
#include <set>
#include <sstream>

#include "host/environment.h"
#include "record/digest.h"
#include "report/condition_text.h"
#include "report/escape.h"
#include "report/explanations.h"
#include "report/fault_text.h"
#include "report/gap_text.h"
#include "report/timings.h"

namespace assay {
namespace {

constexpr std::size_t screen_columns = 100;
constexpr std::size_t faults_shown = 5;
constexpr std::size_t gaps_shown = 2;

std::string counted(std::size_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// The text after `start`, in lines that fit the screen, each further one indented as far.
std::string wrapped(const std::string& text, std::size_t start) {
  std::istringstream words(last_lines(fit_for_record(text), 10));
  std::string lines;
  std::size_t column = start;
  for (std::string word; words >> word; column += word.size() + 1) {
    const bool breaks = column > start && column + word.size() > screen_columns;
    lines += (lines.empty() ? "" : breaks ? "\n" + std::string(start, ' ') : " ") + word;
    if (breaks) column = start;
  }
  return lines + "\n";
}

class VerifyScreen {
 public:
  VerifyScreen(const Verification& verification, bool has_colour)
      : verification_(&verification),
        run_(verification.run),
        digest_(digest_of(*run_)),
        owner_(run_->subjects.at(0).owner()),
        has_colour_(has_colour) {
    for (const Fault* each : verification.faults) {
      if (!each->is_gap() && each->severity < Severity::undecided)
        wrong_[each->lead().subject().owner()].push_back(each);
    }
    for (const Comparison& each : digest_.comparisons) {
      // The first subject that was timed is the one at its best.
      if (each.subject.label == digest_.comparisons[0].subject.label) headline_.push_back(&each);
    }
  }

  std::string text() && {
    text_ = painted(wrapped(verdict(), 0), fmt::emphasis::bold);
    add_faults();
    add_gaps();
    add_unchecked();
    add_rivals();
    const std::filesystem::path record = verification_->folder.parent_path().parent_path();
    text_ += fmt::format("\nReport: {}\nTo see a fault in full: assay faults ID{}\n",
                         (verification_->folder / "report.md").string(),
                         record == "assay-record" ? "" : " --record " + shell_word(record));
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string painted(const std::string& text, fmt::text_style style) const {
    return has_colour_ ? fmt::format(style, "{}", text) : text;
  }
  void heading(const std::string& title) { text_ += "\n" + painted(title, fmt::emphasis::bold) + "\n"; }
  void line(const std::string& text) { text_ += "  " + wrapped(text, 2); }

  void item(const std::string& id, std::string_view tag, fmt::terminal_color colour, const std::string& text) {
    constexpr std::size_t tag_width = 13;
    text_ += fmt::format("  {}  {}  {}", id, painted(fmt::format("{:{}}", tag, tag_width), fmt::fg(colour)),
                         wrapped(text, id.size() + tag_width + 6));
  }

  [[nodiscard]] bool is_own(const std::string& label) const {
    return run_->subjects[run_->position_of(label)].owner() == owner_;
  }

  [[nodiscard]] std::string correctness() {
    Index decided = 0;
    for (const Coverage::Row& row : run_->coverage) decided += is_own(row.subject) ? row.decided : 0;
    const std::vector<const Fault*>& own = wrong_[owner_];
    const auto silent = std::ranges::count(own, Severity::silent, &Fault::severity);
    if (!own.empty()) {
      return fmt::format("has {} in {} checked results{}", counted(own.size(), "fault"), decided,
                         silent > 0 ? fmt::format(", {} of them with wrong numbers on ordinary inputs", silent) : "");
    }
    // A time-out or a waived failure is no open fault, and no right answer either.
    int failures = 0;
    for (const auto& [label, tally] : digest_.tallies) failures += is_own(label) ? tally.failures(false) : 0;
    if (failures > 0)
      return fmt::format("has no open fault, but {} of {} results failed; see the report", failures, decided);
    return decided == 0 ? "was not checked: no result could be decided"
                        : fmt::format("showed no fault in {} checked results", decided);
  }

  [[nodiscard]] std::string verdict() {
    std::set<std::string> timed;
    std::set<std::string> slower;
    double most = 1;
    for (const Comparison* each : headline_) {
      if (each->ratio) timed.insert(each->workload);
      if (each->verdict != Speed::slower || !each->is_confirmed()) continue;
      slower.insert(each->workload);
      most = std::max(most, each->ratio->estimate);
    }
    const std::string speed =
        timed.empty() ? ""
        : slower.empty()
            ? fmt::format("; no rival was shown to be faster on any of {}", counted(timed.size(), "workload"))
            : fmt::format("; a rival is faster on {} of {}, by up to {} times", slower.size(),
                          counted(timed.size(), "workload"), ratio_text(most));
    return fmt::format("{} {} {}{}.", owner_, run_->subjects[0].version, correctness(), speed);
  }

  void add_faults() {
    const std::vector<const Fault*>& own = wrong_[owner_];
    if (own.empty()) return;
    heading(own.size() > faults_shown ? fmt::format("The worst {} faults", faults_shown) : "Faults");
    for (const Fault* each : own | std::views::take(faults_shown))
      item(each->id, harm_text(each->severity),
           each->severity <= Severity::loud ? fmt::terminal_color::red : fmt::terminal_color::yellow, title_of(*each));
  }

  // The subject's gaps of this run, one for each suite and mode, from the largest down.
  [[nodiscard]] std::vector<const TrackedFinding*> own_gaps() const {
    std::vector<const TrackedFinding*> gaps;
    for (const Fault* fault : verification_->faults) {
      for (const TrackedFinding* each : fault->findings) {
        if (each->is_gap() && each->is_open() && each->run->name == verification_->folder.filename() &&
            each->subject().owner() == owner_)
          gaps.push_back(each);
      }
    }
    std::ranges::stable_sort(gaps, std::greater(), [](const TrackedFinding* each) {
      return std::pair(each->latest->gap.is_growth(), each->latest->gap.ratio.estimate);
    });
    std::set<std::pair<std::string, std::string>> seen;
    std::erase_if(
        gaps, [&](const TrackedFinding* each) { return !seen.emplace(each->subject().mode, suite_of(*each)).second; });
    return gaps;
  }

  void add_gap(const TrackedFinding& finding, std::string_view tag) {
    const Gap& gap = finding.latest->gap;
    const std::string amounts =
        gap.is_plain() ? fmt::format(": {} against {}", duration_text(gap.amounts[0]), duration_text(gap.amounts[1]))
                       : "";
    item(finding.id(), tag, fmt::terminal_color::magenta,
         fmt::format("{}{} {}{}", gap.topic, gap.regime.empty() ? "" : " (" + gap.regime + ")",
                     gap_phrase(gap, finding.baseline().owner()), amounts));
  }

  void add_gaps() {
    const std::vector<const TrackedFinding*> gaps = own_gaps();
    auto failed = digest_.failed_workloads();
    // A time-out beside a rival that finished is a gap, and is listed as one.
    std::erase_if(failed, [&](const auto& each) {
      return is_own(each.second.label) && std::ranges::any_of(verification_->faults, [&](const Fault* fault) {
               return std::ranges::any_of(fault->findings, [&](const TrackedFinding* finding) {
                 return finding->is_gap() && finding->latest->gap.is_lower_bound &&
                        finding->latest->topic == each.first && finding->run->name == verification_->folder.filename();
               });
             });
    });
    if (gaps.empty() && failed.empty()) return;
    heading("The largest gaps in speed");
    std::map<bool, std::size_t> shown;
    for (const bool is_best : {true, false}) {
      for (const TrackedFinding* each : gaps) {
        const std::string& mode = each->subject().mode;
        if ((mode == name_of(Mode::best)) == is_best && ++shown[is_best] <= gaps_shown)
          add_gap(*each, is_best ? "fastest modes" : mode == name_of(Mode::eager) ? "op by op" : mode);
      }
    }
    for (const auto& [workload, side] : failed | std::views::take(1))
      line(fmt::format("{} failed on {}{}: {}", side.label, workload, failed.size() > 1 ? " and others" : "",
                       side.problem.empty() ? "a mode crashed or was wrong" : side.problem));
    for (const Explanation& each : run_->explanations | std::views::take(1)) {
      const Attribution attribution = attribute(each);
      if (!attribution.has_clear_cause()) continue;
      const std::string place = place_to_start(each);
      line(fmt::format("On {}, {:.0f}% of the gap is {}.{}", each.workload, 100 * attribution.causes[0].share.estimate,
                       meaning_of_cause(attribution.causes[0].cause),
                       place.empty() ? "" : " Start with " + place + "."));
    }
  }

  // The ops on which nothing could be decided for the subject, and those that the hunt did not reach.
  [[nodiscard]] std::vector<std::string> unchecked_ops() const {
    std::map<std::string, Grade> best;
    for (const CheckedCase& test : run_->cases) {
      for (const CheckResult& each : test.results) {
        const Grade grade = is_decided(each.verdict.grade) ? Grade::crashed : each.verdict.grade;
        if (is_own(each.subject) && find_op(test.topic) != nullptr)
          best[test.topic] = std::max(best[test.topic], grade);
      }
    }
    const auto lacking = std::ranges::count(best | std::views::values, Grade::unsupported);
    const auto open = std::ssize(best) - lacking - std::ranges::count(best | std::views::values, Grade::crashed);
    std::vector<std::string> parts;
    if (lacking + open > 0)
      parts.push_back(fmt::format("{} of {} that it lacks{}", lacking, counted(best.size(), "op"),
                                  open > 0 ? fmt::format(", and {} with no verdict", open) : ""));
    const auto unreached = std::ranges::count_if(best, [&](const auto& each) {
      return run_->search && each.second == Grade::crashed && std::ranges::count(run_->search->ops, each.first) == 0;
    });
    if (unreached > 0) parts.push_back(fmt::format("extreme values for {} (use assay fuzz)", counted(unreached, "op")));
    return parts;
  }

  // A library whose fastest mode may be among these looks slower than it is.
  void add_untimed_modes(std::vector<std::string>& parts) const {
    std::map<std::pair<std::string, std::string>, std::vector<std::string>> workloads;
    for (const Comparison& each : digest_.comparisons) {
      for (const Standing* side : {&each.subject, &each.baseline}) {
        const std::string owner = run_->subjects[run_->position_of(side->label)].owner();
        for (const ModeTrial& trial : side->trials) {
          if (trial.is_over_limit) add_once(workloads[{owner, trial.mode}], each.workload);
        }
      }
    }
    for (const auto& [side, names] : workloads)
      parts.push_back(fmt::format("the speed of {}'s {} mode on {}, where it ran out of time or memory", side.first,
                                  side.second, listed_text(names)));
  }

  void add_unchecked() {
    std::vector<std::string> parts = unchecked_ops();
    for (const Coverage::Row& row : run_->coverage) {
      if (row.subject == run_->subjects[0].label && row.decided == 0)
        parts.push_back(fmt::format("its {}s", meaning_of(row.check)));
    }
    if (verification_->is_quick)
      parts.emplace_back(
          "single and half precision, second and third derivatives, and its other modes (leave out --quick)");
    if (verification_->is_partial) parts.emplace_back("other ops, extreme values and speed (leave out --op)");
    if (!verification_->is_partial && headline_.empty()) parts.emplace_back("speed (name a rival with --against)");
    const auto untimed = std::ranges::count(digest_.comparisons, Speed::invalid, &Comparison::verdict);
    if (untimed > 0)
      parts.push_back(fmt::format("the speed in {} of {} comparisons, where a side gave no verified time", untimed,
                                  digest_.comparisons.size()));
    add_untimed_modes(parts);
    if (digest_.control && !digest_.control->is_steady())
      parts.emplace_back("small differences in time, since the machine's speed was unsteady");
    if (parts.empty()) return;
    heading("Not checked");
    line(fmt::format("{}.", fmt::join(parts, "; ")));
  }

  void add_rivals() {
    std::vector<std::string> rivals;
    for (const RunSubject& each : run_->subjects) {
      if (each.owner() != owner_) add_once(rivals, each.owner());
    }
    if (!rivals.empty()) heading("The rivals, on ordinary inputs");
    for (const std::string& rival : rivals) {
      const auto ops = mapped(wrong_[rival], [](const Fault* each) { return each->lead().latest->topic; });
      line(ops.empty() ? rival + " showed no fault." : fmt::format("{} is wrong in {}.", rival, listed_text(ops)));
    }
  }

  const Verification* verification_;
  const RunData* run_;
  Digest digest_;
  std::string owner_;
  bool has_colour_;
  // The wrong results' faults that are open, by library.
  std::map<std::string, std::vector<const Fault*>> wrong_;
  std::vector<const Comparison*> headline_;
  std::string text_;
};

}  // namespace

std::string verify_screen(const Verification& verification, bool has_colour) {
  return VerifyScreen(verification, has_colour).text();
}

}  // namespace assay
