#include "record/run_data.h"

#include <array>
#include <cmath>

#include "bench/measurement_fields.h"
#include "judge/reason.h"
#include "record/diagnosis_fields.h"
#include "subject/label.h"

namespace assay {

constexpr int run_format = 1;
constexpr std::array<std::string_view, 6> outcome_names{"passed", "skipped",    "known",
                                                        "waived", "unverified", "blocked"};

Json encode(const CheckResult& result) { return result_json(result); }
Json encode(const Tally& tally) { return tally.json(); }

void decode(const Json& json, CheckResult& result) {
  result = read_result(json);
  // Runs from before `reason_code` mark a time-out only by these words, which therefore never change.
  if (result.verdict.reason == Reason::none && result.verdict.detail.starts_with("the worker timed out"))
    result.verdict.reason = Reason::timed_out;
}
void decode(const Json& json, Tally& tally) { tally = Tally(json); }
void decode(const Json& json, Device& device) { device = parse_device(as_text(json)); }
void decode(const Json& json, Dtype& dtype) { dtype = parse_dtype(as_text(json)); }
void decode(const Json& json, OpKind& kind) { kind = parse_op_kind(as_text(json)); }
void decode(const Json& json, GateItem::Outcome& outcome) {
  outcome = parse_enum<GateItem::Outcome>("outcome", as_text(json), outcome_names);
}

void identity_keys(auto& io, auto& identity) {
  Json setup = Json::object();
  Json patches;
  for (const auto& [name, value] : identity.setup) setup[name] = value;
  for (const auto& [name, hash] : identity.patches) patches.push_back({{"name", name}, {"hash", hash}});
  keys(io, "library", identity.library, "version", identity.version);
  keys<IfEmpty::null>(io, "commit", identity.commit);
  keys(io, "dirty", identity.dirty, "source", identity.source, "blas", identity.blas, "threads", identity.threads);
  keys<IfEmpty::no_key>(io, "device", identity.device);
  keys(io, "setup", setup);
  keys<IfEmpty::no_key>(io, "patches", patches, "features", identity.features);
  keys(io, "worker_build", identity.worker_build);
  if constexpr (reads<decltype(io)>) {
    for (const auto& item : setup.items()) identity.setup.emplace_back(item.key(), as_text(item.value()));
    for (const Json& patch : patches)
      identity.patches.emplace_back(as_text(member(patch, "name")), as_text(member(patch, "hash")));
  }
}

void fields(auto& io, MaybeConst<Identity> auto& identity) { identity_keys(io, identity); }

void fields(auto& io, MaybeConst<Card> auto& card) {
  double capability = card.capability / 10.0;
  keys(io, "name", card.name, "compute_capability", capability, "multiprocessors", card.multiprocessors, "clock_hertz",
       card.clock_hertz, "memory_bytes", card.memory_bytes, "memory_rate", card.memory_rate, "cache_bytes",
       card.cache_bytes, "cuda", card.cuda_version);
  if constexpr (reads<decltype(io)>) card.capability = static_cast<int>(std::lround(10 * capability));
}

void fields(auto& io, MaybeConst<Machine> auto& machine) {
  Json caches = Json::object();
  for (const CpuCache& cache : machine.caches) caches[cache.name] = cache.bytes;
  keys(io, "id", machine.id, "architecture", machine.architecture, "cpu", machine.cpu, "physical_cores",
       machine.physical_cores, "logical_cores", machine.logical_cores, "flags", machine.flags, "cache_bytes", caches,
       "memory_bytes", machine.memory_bytes, "kernel", machine.kernel, "hugepages", machine.hugepages);
  keys<IfEmpty::no_key>(io, "gpu", machine.card);
  if constexpr (reads<decltype(io)>) {
    for (const auto& item : caches.items()) machine.caches.push_back({item.key(), as_integer(item.value())});
  }
}

void fields(auto& io, MaybeConst<RunSubject> auto& subject) {
  keys(io, "label", subject.label, "mode", subject.mode);
  identity_keys(io, subject);
  keys<IfEmpty::no_key>(io, "kernel", subject.is_kernel);
}

void fields(auto& io, MaybeConst<CheckedCase> auto& test) {
  keys(io, "name", test.name, "topic", test.topic);
  keys<IfEmpty::no_key>(io, "content", test.content, "gap", test.gap, "dtype", test.dtype, "file", test.file,
                        "file_content", test.file_content, "finding", test.finding);
  keys(io, "results", test.results);
}

void fields(auto& io, MaybeConst<StoredFinding> auto& finding) {
  keys(io, "op", finding.op, "dtype", finding.dtype);
  io.merge(finding.result);
  keys(io, "modes", finding.modes, "trigger", finding.trigger);
  keys<IfEmpty::no_key>(io, "inputs", finding.inputs);
  keys(io, "group", finding.group, "first_case", finding.first_case, "hits", finding.hits, "confirmed",
       finding.is_confirmed, "passing", finding.passing, "case", finding.case_file);
  keys<IfEmpty::null>(io, "reproducer", finding.reproducer_file, "waived", finding.waiver);
  keys<IfEmpty::no_key>(io, "content", finding.content);
}

void fields(auto& io, MaybeConst<ReachSummary> auto& reach) {
  keys(io, "subject", reach.subject, "missed_dtypes", reach.missed_dtypes, "missed_ops", reach.missed_ops);
  keys<IfEmpty::no_key>(io, "longest_axes", reach.longest_axes, "longest_differentiated_axes",
                        reach.longest_differentiated_axes, "is_spared_nan", reach.is_spared_nan);
}

void fields(auto& io, MaybeConst<RoutineCounts> auto& counts) {
  keys(io, "subject", counts.subject, "op", counts.op, "dtype", counts.dtype, "calls", counts.calls, "failed",
       counts.failed, "largest_passing_ratio", counts.largest_passing_ratio);
}

void fields(auto& io, MaybeConst<SearchExtent> auto& search) {
  keys(io, "cases", search.cases, "seconds", search.seconds, "ops", search.ops);
  keys<IfEmpty::no_key>(io, "reach", search.reach, "ratios", search.ratios);
  keys(io, "counts", search.counts);
}

void fields(auto& io, MaybeConst<Interval> auto& ratio) {
  keys(io, "estimate", ratio.estimate, "low", ratio.low, "high", ratio.high);
}

void fields(auto& io, MaybeConst<Experiment> auto& each) {
  keys(io, "name", each.name, "problem", each.problem, "seconds", each.seconds, "page_faults", each.page_faults);
}

void fields(auto& io, MaybeConst<OpCost> auto& cost) {
  keys(io, "op", cost.op, "kind", cost.kind, "count", cost.count, "seconds", cost.seconds, "product_seconds",
       cost.product_seconds, "gradient_seconds", cost.gradient_seconds);
}

void fields(auto& io, MaybeConst<SampledFunction> auto& each) {
  keys(io, "name", each.name, "home", each.home, "own", each.own, "total", each.total);
}

void fields(auto& io, MaybeConst<SampledProfile> auto& profile) {
  keys(io, "problem", profile.problem, "samples", profile.samples, "functions", profile.functions, "flame_graph",
       profile.flame_graph);
  keys<IfEmpty::no_key>(io, "library_functions", profile.library_functions);
}

void fields(auto& io, MaybeConst<SmallestProgram> auto& smallest) {
  keys(io, "description", smallest.description, "file", smallest.file, "ratio", smallest.ratio);
}

void fields(auto& io, MaybeConst<Explanation> auto& each) {
  version_key(io, "assay_explanation", 1);
  keys(io, "workload", each.workload, "content", each.content, "threads", each.threads, "subjects", each.subjects,
       "experiments", each.experiments, "ops", each.ops, "profiles", each.profiles, "smallest", each.smallest);
  keys<IfEmpty::itself_or_absent>(io, "modes", each.modes);
  keys<IfEmpty::no_key>(io, "overrun", each.overrun, "baseline_amount", each.baseline_amount);
  if constexpr (reads<decltype(io)>) require_shared_rounds(each);
}

void fields(auto& io, MaybeConst<StudySeries> auto& series) {
  keys(io, "kernel", series.kernel, "is_bug", series.is_bug, "is_extra", series.is_extra, "strategy", series.strategy,
       "tolerance", series.tolerance, "judge", series.judge, "seconds_to_first_failure",
       series.seconds_to_first_failure, "cases_with_nan_or_inf", series.cases_with_nan_or_inf);
}

void fields(auto& io, MaybeConst<LedgerEntry> auto& entry) {
  keys(io, "subject", entry.subject, "patch", entry.patch);
  keys<IfEmpty::null>(io, "finding", entry.finding);
  keys(io, "holds", entry.holds, "evidence", entry.evidence);
}

void fields(auto& io, MaybeConst<GateItem> auto& item) {
  keys(io, "stage", item.stage, "name", item.name, "outcome", item.outcome, "detail", item.detail);
  keys<IfEmpty::null>(io, "case", item.file);
}

void fields(auto& io, MaybeConst<GateResult> auto& gate) {
  bool passed = gate.passed();
  keys(io, "base", gate.base, "head", gate.head, "passed", passed, "items", gate.items);
  // Older runs lack it. A gate always covers something.
  keys<IfEmpty::no_key>(io, "coverage", gate.coverage);
}

void fields(auto& io, MaybeConst<CampaignShard> auto& shard) {
  keys(io, "shard", shard.name, "key", shard.key, "operator", shard.operator_name, "anomaly", shard.anomaly);
}

void fields(auto& io, MaybeConst<Authorship::Party> auto& party) {
  keys(io, "name", party.name);
  keys<IfEmpty::null>(io, "vendor", party.vendor);
}

void fields(auto& io, MaybeConst<Authorship> auto& each) {
  keys(io, "task", each.task, "patch", each.patch, "writer", each.writer, "isolation", each.isolation);
  keys<IfEmpty::null>(io, "reviewer", each.reviewer);
}

void fields(auto& io, MaybeConst<KernelClaim> auto& claim) {
  keys(io, "like", claim.like);
  keys<IfEmpty::no_key>(io, "attrs", claim.attrs, "shapes", claim.shapes, "values", claim.values, "fixed", claim.fixed,
                        "overwrites", claim.overwritten);
}

void fields(auto& io, MaybeConst<BisectionStep> auto& step) {
  keys(io, "version", step.version, "bad", step.is_bad, "evidence", step.evidence);
}

void fields(auto& io, MaybeConst<AssayBuild> auto& build) {
  keys(io, "version", build.version, "reference_build", build.reference_build);
}

void fields(auto& io, MaybeConst<RunData> auto& run) {
  int format = run_format;
  keys(io, "assay_run", format);
  if (format != run_format) throw InputError("is in format {}, and this assay reads format {}", format, run_format);
  keys(io, "started", run.started, "command", run.command, "seed", run.seed, "assay", run.assay, "machine", run.machine,
       "subjects", run.subjects, "cases", run.cases, "measurements", run.measurements);
  // Runs from before this key have only the option among their arguments.
  if constexpr (reads<decltype(io)>) run.as_stored = std::ranges::count(run.command, "--stored") > 0;
  keys<IfEmpty::no_key>(io, "as_stored", run.as_stored, "source_commit", run.source_commit, "search", run.search);
  if (run.search) keys(io, "findings", run.findings);
  keys<IfEmpty::no_key>(io, "claim", run.claim, "diagnoses", run.diagnoses, "bisection", run.bisection);
  keys<IfEmpty::no_key>(io, "explanations", run.explanations, "study", run.study, "ledger", run.ledger, "gate",
                        run.gate, "campaign", run.campaign, "authorship", run.authorship, "coverage", run.coverage);
}

std::string_view name_of(GateItem::Outcome outcome) { return outcome_names.at(outcome); }

std::string RunSubject::owner() const {
  if (is_kernel) return label;
  // The device is part of it, since a pass on the CPU must not close a finding on a GPU.
  const bool is_changed = dirty || !patches.empty() || !features.empty();
  return is_changed ? parse_label(label).name_and_device() : library + suffix_of(device);
}

std::size_t RunData::position_of(const std::string& label) const {
  const auto found = std::ranges::find(subjects, label, &RunSubject::label);
  if (found == subjects.end()) throw InputError("'{}' is not among its subjects", label);
  return found - subjects.begin();
}

template <class Part>
Json stored_json(const Part& part) {
  return encode(part);
}

template <class Part>
Part read_stored(const Json& json) {
  Part part;
  try {
    decode(json, part);
  } catch (const Json::exception& error) {
    throw InputError("{}", error.what());
  }
  return part;
}

template Json stored_json(const RunData&);
template Json stored_json(const Machine&);
template Json stored_json(const Identity&);
template Json stored_json(const Explanation&);
template Json stored_json(const SearchExtent&);
template Json stored_json(const std::vector<StoredFinding>&);
template Json stored_json(const std::vector<StudySeries>&);
template Json stored_json(const std::vector<LedgerEntry>&);
template Json stored_json(const GateResult&);
template Json stored_json(const Condition&);
template Json stored_json(const std::vector<BisectionStep>&);
template Json stored_json(const Authorship&);
template RunData read_stored(const Json&);
template GateResult read_stored(const Json&);

}  // namespace assay
