#pragma once

#include "base/fields.h"
#include "record/diagnosis.h"

namespace assay {

void decode(const Json& json, Values& values);
void decode(const Json& json, Trait::Kind& kind);
void decode(const Json& json, Symptom& symptom);
void decode(const Json& json, Diagnosis::Outcome& outcome);
inline void decode(const Json& json, MemoryLayout& layout) { layout = parse_layout(as_text(json)); }

void fields(auto& io, MaybeConst<Trait> auto& trait) {
  keys(io, "kind", trait.kind);
  keys<IfEmpty::no_key>(io, "size", trait.size, "name", trait.name, "value", trait.value);
}

void fields(auto& io, MaybeConst<TrialCounts> auto& counts) {
  keys(io, "failed", counts.failed, "passed", counts.passed);
}

void fields(auto& io, MaybeConst<Condition> auto& condition) {
  Json level = number_json(condition.level);
  keys(io, "values", condition.values, "level", level, "jitter", condition.jitter);
  keys<IfEmpty::no_key>(io, "operands", condition.operands, "traits", condition.traits, "views", condition.views,
                        "of_cotangent", condition.is_of_cotangent, "scaled_probes", condition.needs_scaled_probes,
                        "dtypes", condition.dtypes.failing, "passing_dtypes", condition.dtypes.passing, "nestings",
                        condition.nestings.failing, "passing_nestings", condition.nestings.passing, "modes",
                        condition.modes.failing, "passing_modes", condition.modes.passing);
  if constexpr (reads<decltype(io)>) condition.level = as_number(level);
}

void fields(auto& io, MaybeConst<Diagnosis> auto& each) {
  Json verdict = verdict_json(each.verdict);
  keys(io, "findings", each.findings, "outcome", each.outcome, "subject", each.subject, "op", each.op, "verdict",
       verdict, "symptom", each.symptom, "factor", each.factor, "condition", each.condition, "inside", each.inside,
       "outside", each.outside);
  keys<IfEmpty::no_key>(io, "lone", each.is_lone, "by_ratios", each.is_by_ratios, "case", each.file, "content",
                        each.content, "reproducer", each.reproducer);
  if constexpr (reads<decltype(io)>) {
    each.verdict = read_verdict(verdict);
    if (each.outcome == Diagnosis::found && each.condition.nestings.failing.empty())
      throw InputError("its condition names no nesting");
  }
}

}  // namespace assay
