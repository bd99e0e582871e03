#include "record/diagnosis.h"

#include <array>

#include "record/diagnosis_fields.h"

namespace assay {
namespace {

constexpr auto values_names = std::to_array<std::string_view>(
    {"ordinary", "negative", "positive", "nan", "infinite", "singular", "equal_spectrum", "point", "ties",
     "nearly_singular", "close_spectrum", "signed_zero", "large", "small", "particular"});
constexpr auto trait_names = std::to_array<std::string_view>(
    {"empty",     "scalar", "one_operand", "number", "attribute",  "inner_axis", "last_axis",
     "broadcast", "wide",   "tall",        "square", "batch",      "long_axis",  "long_last_axis",
     "elements",  "rank",   "operands",    "ragged", "short_axes", "unit_axis"});
constexpr auto symptom_names = std::to_array<std::string_view>(
    {"wrong", "zero", "negated", "conjugated", "scaled", "nan", "infinite", "error", "death"});
constexpr auto diagnosis_outcome_names = std::to_array<std::string_view>({"found", "documented", "undecided"});

}  // namespace

std::string_view name_of(Values values) { return values_names.at(static_cast<std::size_t>(values)); }
std::string_view name_of(Trait::Kind kind) { return trait_names.at(kind); }
std::string_view name_of(Symptom symptom) { return symptom_names.at(static_cast<std::size_t>(symptom)); }
std::string_view name_of(Diagnosis::Outcome outcome) { return diagnosis_outcome_names.at(outcome); }

void decode(const Json& json, Values& values) { values = parse_enum<Values>("values", as_text(json), values_names); }
void decode(const Json& json, Trait::Kind& kind) {
  kind = parse_enum<Trait::Kind>("trait", as_text(json), trait_names);
}
void decode(const Json& json, Symptom& symptom) {
  symptom = parse_enum<Symptom>("symptom", as_text(json), symptom_names);
}
void decode(const Json& json, Diagnosis::Outcome& outcome) {
  outcome = parse_enum<Diagnosis::Outcome>("outcome", as_text(json), diagnosis_outcome_names);
}

}  // namespace assay
