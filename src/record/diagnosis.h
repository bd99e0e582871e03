#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "judge/reason.h"
#include "judge/verdict.h"
#include "program/layout.h"

// What the experiments on a wrong result showed. Faults are derived from these.
namespace assay {

// The values that a failure needs. `Condition::level` completes those that have a comment.
enum class Values : std::uint8_t {
  ordinary,
  negative,
  positive,
  nan,
  infinite,  // That infinity.
  singular,  // Matrices that are so many ranks short.
  equal_spectrum,
  point,  // Some element is exactly that number.
  ties,
  // From here on, fresh values are made from those of the stored case.
  nearly_singular,
  close_spectrum,
  signed_zero,
  large,      // From that magnitude up.
  small,      // From that magnitude down.
  particular  // Close to those of the stored case, whose largest magnitude that is.
};

constexpr bool is_magnitude(Values values) { return values == Values::large || values == Values::small; }

// A fact about a case's shapes or attributes.
struct Trait {
  // Where two tell failures from passes equally well, the earlier one is taken.
  enum Kind : std::uint8_t {
    empty,
    scalar,
    one_operand,
    number,
    attribute,
    inner_axis,
    last_axis,
    broadcast,
    wide,
    tall,
    square,
    batch,
    // From here on, `size` is the least that fails.
    long_axis,
    long_last_axis,
    elements,
    rank,
    operands,
    // The last axis is longer than `size`, and no multiple of it.
    ragged,
    // No axis is longer than `size`.
    short_axes,
    unit_axis
  };

  Kind kind = empty;
  Index size = 0;
  // For an attribute, its name and its value as JSON.
  std::string name;
  std::string value;
};

// The choices of one kind that were tried and decided.
template <class Choice>
struct Sides {
  std::vector<Choice> failing;
  std::vector<Choice> passing;
};

struct Condition {
  Values values = Values::particular;
  double level = 0;
  // The positions of the inputs that need those values. Empty for all.
  Indices operands;
  // For values like the stored ones, the share by which a fresh element may differ. At zero, fresh matrices
  // are exact reorderings of the stored ones.
  double jitter = 0x1p-10;
  std::vector<Trait> traits;
  // The views that fail, of the inputs or else of the cotangents. Empty where compact tensors do.
  std::vector<MemoryLayout> views;
  bool is_of_cotangent = false;
  bool needs_scaled_probes = false;
  Sides<Dtype> dtypes;
  // All of the lowest order that fails.
  Sides<std::string> nestings;
  Sides<std::string> modes;
};

// How the failing answers of all trials relate to the right ones.
enum class Symptom : std::uint8_t { wrong, zero, negated, conjugated, scaled, nan, infinite, error, death };

// Trials that were not decided, or that failed in another way, are in neither count.
struct TrialCounts {
  Index failed = 0;
  Index passed = 0;

  void operator+=(const TrialCounts& more) {
    failed += more.failed;
    passed += more.passed;
  }
  [[nodiscard]] Index decided() const { return failed + passed; }
  [[nodiscard]] bool mostly_fail() const { return failed > 0 && failed >= passed; }
  [[nodiscard]] bool all_pass() const { return failed == 0 && passed > 0; }
};

// The most fresh cases that a diagnosis tries on each side of its condition.
constexpr int cases_on_each_side = 12;

struct Diagnosis {
  // The last two are for findings that no longer fail, and do not pass either. They have no condition.
  enum Outcome : std::uint8_t { found, documented, undecided };

  std::vector<std::string> findings;
  Outcome outcome = found;
  // The label of the subject that the experiments ran on.
  std::string subject;
  // The first op whose result is off, or what a kernel computes.
  std::string op;
  // Whether that op fails by itself, and not only among others.
  bool is_lone = false;
  bool is_by_ratios = false;
  // The case that the experiments began with, within the run's folder, its `content_hash` if known, and its verdict.
  std::string file;
  std::string content;
  Verdict verdict;
  // A stand-alone test of that case, within the run's folder. Empty where the worker writes none.
  std::string reproducer;
  Symptom symptom = Symptom::wrong;
  // The answer over the truth, where the symptom is `scaled`.
  double factor = 1;
  Condition condition;
  // Fresh cases that meet the condition, and ones that miss one part of it.
  TrialCounts inside;
  TrialCounts outside;
};

std::string_view name_of(Values values);
std::string_view name_of(Trait::Kind kind);
std::string_view name_of(Symptom symptom);
std::string_view name_of(Diagnosis::Outcome outcome);

}  // namespace assay
