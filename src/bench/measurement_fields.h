#pragma once

#include "base/fields.h"
#include "bench/measurement.h"

// How run.json and the journal hold a Measurement.

namespace assay {

constexpr std::array<std::string_view, 4> status_names{"ok", "unsupported", "refused", "crashed"};

inline Json encode(Answer::Status status) { return status_names.at(status); }
inline void decode(const Json& json, Answer::Status& status) {
  status = parse_enum<Answer::Status>("status", as_text(json), status_names);
}
inline Json encode(const Verdict& verdict) { return verdict_json(verdict); }
inline void decode(const Json& json, Verdict& verdict) { verdict = read_verdict(json); }

void fields(auto& io, MaybeConst<Expectation> auto& expected) {
  keys(io, "output", expected.output, "value", expected.value, "tolerance", expected.tolerance);
}

inline Json encode(const Observation& observation) {
  Json json = encode(observation.expected);
  json["got"] = number_json(observation.got.real());
  if (observation.got.imag() != 0) json["got_imag"] = number_json(observation.got.imag());
  return json;
}

inline void decode(const Json& json, Observation& observation) {
  decode(json, observation.expected);
  observation.got = {as_number(member(json, "got")), as_number(json.value("got_imag", Json(0)))};
}

void fields(auto& io, MaybeConst<ThreadTime> auto& thread) {
  keys(io, "running", thread.running, "waiting", thread.waiting);
}

void fields(auto& io, MaybeConst<ThreadUse> auto& use) {
  keys(io, "wall", use.wall, "cpu", use.cpu, "cpus", use.cpus, "threads", use.threads);
}

void fields(auto& io, MaybeConst<Samples> auto& samples) {
  keys(io, "prepare_seconds", samples.prepare_seconds, "calls", samples.calls, "seconds", samples.seconds);
  keys<IfEmpty::itself_or_absent>(io, "peak_bytes", samples.peak_bytes, "page_faults", samples.page_faults);
  keys(io, "audit", samples.thread_use);
}

inline void decode(const Json& json, Cost& cost) { cost = parse_enum<Cost>("cost", as_text(json), cost_names); }

void fields(auto& io, MaybeConst<Overrun> auto& overrun) { keys(io, "cost", overrun.cost, "least", overrun.least); }

void fields(auto& io, MaybeConst<ModeTrial> auto& trial) {
  keys(io, "mode", trial.mode);
  keys<IfEmpty::no_key>(io, "problem", trial.problem, "failed", trial.failed, "over_limit", trial.is_over_limit,
                        "seconds", trial.seconds, "prepare_seconds", trial.prepare_seconds);
}

void fields(auto& io, MaybeConst<Series> auto& series) {
  keys(io, "subject", series.subject, "status", series.status, "reason", series.reason);
  keys<IfEmpty::no_key>(io, "obstacle", series.obstacle, "overrun", series.overrun, "mode", series.mode, "modes",
                        series.trials, "first_prepare_seconds", series.first_prepare_seconds);
  keys(io, "restless", series.restless);
  keys<IfEmpty::null>(io, "verification", series.verification);
  keys(io, "all_zero", series.all_zero, "expectations", series.observations, "restarts", series.restarts);
}

void fields(auto& io, MaybeConst<Measurement> auto& each) {
  version_key(io, "assay_measurement", 1);
  keys(io, "workload", each.workload, "content", each.content, "threads", each.threads, "cpus", each.cpus);
  keys<IfEmpty::no_key>(io, "regime", each.regime, "pairs", each.pairs);
  keys<IfEmpty::itself_or_absent>(io, "planned_restarts", each.planned_restarts, "flops", each.demand.flops, "bytes",
                                  each.demand.bytes, "flop_rate", each.flop_rate, "bandwidth", each.bandwidth,
                                  "control", each.control);
  keys<IfEmpty::no_key>(io, "steps", each.demand.steps, "elements", each.demand.elements);
  keys(io, "series", each.series);
}

}  // namespace assay
