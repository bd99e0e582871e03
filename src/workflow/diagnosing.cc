#include "workflow/diagnosing.h"

#include <atomic>
#include <deque>
#include <future>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/hash.h"
#include "base/progress.h"
#include "exam/carry_over.h"
#include "fault/diagnose.h"
#include "fuzz/shrink.h"
#include "host/machine.h"
#include "judge/assertions.h"
#include "program/case_bundle.h"
#include "reference/evaluate.h"
#include "subject/function_name.h"
#include "workflow/keep.h"
#include "workflow/rerun.h"

namespace assay {
namespace {

using Findings = std::vector<const TrackedFinding*>;

struct Sighting {
  const TrackedFinding* finding = nullptr;
  // The finding's own, or the same in eager mode if it fails there too.
  Subject subject;
  Located failure;
};

std::optional<Script> reproducer_of(const Case& test, const Trial& trial, Worker& worker) {
  if (!fits_script(test)) return std::nullopt;
  return worker.source(test, trial.query, false, assertions_for(test, trial.query.check, trial.answer));
}

// The experiments on the findings of one subject.
class Inquest {
 public:
  Inquest(const History& history, Finder finder, std::uint64_t seed, Run& run)
      : history_(&history), finder_(std::move(finder)), seed_(seed), run_(&run) {
    constexpr std::size_t most_labs = 4;
    // One case of a kernel can take gigabytes.
    const std::size_t count = finder_.subject.is_kernel() ? 1 : std::min(usable_cpus().size(), most_labs);
    while (labs_.size() < count) labs_.emplace_back(seed);
    run.add_subject(finder_.subject, labs_[0].worker_of(finder_.subject).identity());
    blank_ = finder_.blank_specimen(labs_[0]);
  }

  void run(const Findings& findings) && {
    in_labs("findings run again", findings.size(), [&](Lab& lab, std::size_t k) { sight(lab, *findings[k]); });
    // A plain failure comes first, since its condition is likely to cover the others.
    std::ranges::sort(sightings_, {}, [](const Sighting& each) {
      const std::string& trigger = each.finding->latest->trigger;
      return std::tuple(!trigger.empty() && trigger != plain_trigger, each.failure.trial.query.nesting.size(),
                        evaluation_work(each.failure.specimen.test.program), each.finding->id());
    });
    std::map<std::string, std::vector<Sighting*>> by_op;
    for (Sighting& each : sightings_) by_op[each.failure.op].push_back(&each);
    in_labs("ops diagnosed", by_op.size(), [&](Lab& lab, std::size_t k) {
      diagnose_op(lab, std::next(by_op.begin(), static_cast<Index>(k))->second);
    });
    for (Lab& lab : labs_) {
      for (auto& [label, worker] : lab.workers()) {
        run_->add_subject(worker.subject(), worker.identity());
        for (const auto& [test, result] : carry_overs({&worker, 1}, {.seed = seed_}))
          run_->add_checks(test, {result}, std::string(carry_over_topic));
      }
    }
  }

 private:
  template <class Job>
  void in_labs(const std::string& unit, std::size_t count, Job job) {
    Progress progress(unit, count);
    std::atomic<std::size_t> next = 0;
    const auto work = [&](Lab* lab) {
      for (std::size_t k = next++; k < count; k = next++) {
        try {
          job(*lab, k);
        } catch (const std::runtime_error& error) {
          tell("assay: an experiment on {} failed: {}\n", finder_.subject.label, error.what());
        }
        const std::scoped_lock lock(adding_);
        progress.advance();
      }
    };
    std::vector<std::future<void>> lanes;
    for (std::size_t k = 0; k < std::min(labs_.size(), count); ++k)
      lanes.push_back(std::async(std::launch::async, work, &labs_[k]));
    for (std::future<void>& lane : lanes) lane.get();
  }

  // The first of its cases that fails again. Where none does and one is not right either, that is the diagnosis.
  std::optional<Located> failure_of(Lab& lab, const TrackedFinding& finding) {
    const Occurrence& occurrence = *finding.latest;
    std::optional<Verdict> doubt;
    for (std::size_t position = 0; position < occurrence.cases.size(); ++position) {
      Specimen specimen = blank_;
      specimen.test = case_of(*history_, finding, position);
      specimen.is_by_ratios = occurrence.is_by_ratios;
      if (specimen.form) specimen.form->as_invariants = specimen.test.kernel_node.has_value();
      for (const std::string& nesting : occurrence.cases[position].nestings) {
        Trial trial = lab.run(finder_.subject, specimen.test, query_of(nesting), specimen.is_by_ratios, true);
        const std::scoped_lock lock(adding_);
        run_->add_rerun(finding.id(), occurrence.cases[position].content, specimen.test,
                        {{finder_.subject.label, trial.query, trial.verdict}}, occurrence.topic);
        if (trial.has_failed()) return Located{std::move(specimen), std::move(trial), occurrence.topic};
        if (!is_right(trial.verdict)) doubt = trial.verdict;
      }
    }
    const std::scoped_lock lock(adding_);
    if (doubt) {
      const auto outcome = doubt->reason == Reason::declared ? Diagnosis::documented : Diagnosis::undecided;
      run_->data().diagnoses.push_back({.findings = {finding.id()},
                                        .outcome = outcome,
                                        .subject = finder_.subject.label,
                                        .op = occurrence.topic,
                                        .verdict = *doubt});
    }
    return std::nullopt;
  }

  void sight(Lab& lab, const TrackedFinding& finding) {
    std::optional<Located> failure = failure_of(lab, finding);
    if (!failure) return;
    Subject subject = finder_.subject;
    if (!subject.is_kernel() && subject.mode != Mode::eager && subject.offers(Mode::eager)) {
      const Trial eager = lab.run(subject.with_mode(Mode::eager), failure->specimen.test, failure->trial.query,
                                  failure->specimen.is_by_ratios);
      if (eager.has_failed() && fail_alike(eager.verdict, failure->trial.verdict))
        subject = subject.with_mode(Mode::eager);
    }
    Located located = (subject.is_kernel() ? at_lowest_order : localise)(lab, subject, std::move(*failure));
    const std::scoped_lock lock(adding_);
    sightings_.push_back({&finding, std::move(subject), std::move(located)});
  }

  // Null where no stored diagnosis of the same library predicts it.
  [[nodiscard]] const Diagnosis* earlier_diagnosis(const Sighting& sighting) const {
    for (const RunSummary& run : history_->runs) {
      for (const Diagnosis& each : run.diagnoses) {
        const auto subject = std::ranges::find(run.subjects, each.subject, &RunSubject::label);
        if (subject != run.subjects.end() && subject->owner() == sighting.finding->subject().owner() &&
            predicts(each, sighting.failure, sighting.subject.mode))
          return &each;
      }
    }
    return nullptr;
  }

  void diagnose_op(Lab& lab, const std::vector<Sighting*>& sightings) {
    std::vector<std::pair<Diagnosis, const Case*>> found;
    std::vector<std::optional<Script>> scripts;
    for (Sighting* each : sightings) {
      const std::string& id = each->finding->id();
      auto known = std::ranges::find_if(
          found, [&](const auto& other) { return predicts(other.first, each->failure, each->subject.mode); });
      if (known == found.end()) {
        const Diagnosis* earlier = earlier_diagnosis(*each);
        Case& test = each->failure.specimen.test;
        test.name = each->failure.op;
        test.checks = {each->failure.trial.query.check};
        known = found.emplace(
            known, earlier != nullptr ? *earlier : diagnose(lab, each->subject, each->failure, derive_seed(seed_, id)),
            &test);
        known->first.findings.clear();
        known->first.subject = each->subject.label;
        known->first.is_lone = each->failure.specimen.form || each->subject.is_kernel();
        draw_probes(test, seed_);
        scripts.push_back(reproducer_of(test, each->failure.trial, lab.worker_of(each->subject)));
      }
      known->first.findings.push_back(id);
    }
    const std::scoped_lock lock(adding_);
    for (std::size_t k = 0; k < found.size(); ++k) {
      auto& [diagnosis, test] = found[k];
      std::tie(diagnosis.file, diagnosis.content) = run_->add_case(*test);
      diagnosis.reproducer =
          scripts[k] ? std::filesystem::path(diagnosis.file).replace_extension(scripts[k]->suffix).string() : "";
      if (scripts[k]) run_->add_file(diagnosis.reproducer, scripts[k]->text);
      run_->data().diagnoses.push_back(std::move(diagnosis));
    }
  }

  const History* history_;
  Finder finder_;
  std::uint64_t seed_;
  Run* run_;
  std::deque<Lab> labs_;
  Specimen blank_;
  // It guards the run and the sightings.
  std::mutex adding_;
  std::vector<Sighting> sightings_;
};

Findings without_diagnosis(const History& history, Findings findings) {
  const std::map<std::string, StoredDiagnosis> known = diagnoses_of(history);
  std::erase_if(findings, [&](const TrackedFinding* each) {
    // A carry-over is one fault already, whatever ops it hits.
    if (each->is_gap() || each->state == FindingState::fixed || each->latest->topic == carry_over_topic) return true;
    const auto found = known.find(each->id());
    return found != known.end() &&
           (found->second.diagnosis->outcome == Diagnosis::found || found->second.run >= each->run);
  });
  return findings;
}

}  // namespace

bool diagnose_findings(const History& history, Findings findings, const std::string& kernel,
                       const std::vector<std::string>& command, std::uint64_t seed) {
  findings = without_diagnosis(history, std::move(findings));
  if (findings.empty()) return false;
  prepare_record(history.record);
  Run run(command, seed);
  const std::string function = kernel.empty() ? "" : ":" + parse_function_name(kernel).function;
  std::map<std::pair<std::string, const RunSummary*>, Findings> by_subject;
  // Each hunt of a kernel has its own claim.
  for (const TrackedFinding* each : findings)
    by_subject[{each->subject().label + each->subject().name(), each->subject().is_kernel ? each->run : nullptr}]
        .push_back(each);
  for (const auto& [key, own] : by_subject) {
    const RunSubject& stored = own[0]->subject();
    const bool is_named = stored.is_kernel && stored.label.find(function) != std::string::npos;
    try {
      Inquest(history, finder_of(history, *own[0], {.kernel = is_named ? kernel : ""}, true), seed, run).run(own);
    } catch (const std::runtime_error& error) {
      tell("assay: {} findings of {} are only grouped by op: {}\n", own.size(), stored.label, error.what());
    }
  }
  if (!run.data().cases.empty()) keep(run, history.record);
  return !run.data().cases.empty();
}

}  // namespace assay
