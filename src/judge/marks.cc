#include "judge/marks.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace assay {
namespace {

std::optional<double> overall_digits(const std::vector<Mark>& marks) {
  Extended largest_part = 0;
  Extended error = 0;
  for (const Mark& mark : marks) {
    if (!mark.has_truth || mark.is_kink || !is_finite(mark.right) || mark.grade == Grade::vacuous) return std::nullopt;
    largest_part = std::max({largest_part, std::abs(mark.right.real()), std::abs(mark.right.imag())});
    error = std::max(error, mark.error);
  }
  return largest_part > 0 ? std::optional(Evidence{.right = largest_part, .error = error}.digits()) : std::nullopt;
}

bool is_mostly_decided(const std::vector<Mark>& marks, const std::vector<Slot>& slots) {
  auto first = marks.begin();
  for (const Slot& slot : slots) {
    const Index size = element_count(slot.type.shape);
    if (2 * std::ranges::count(first, first + size, Grade::undecided, &Mark::grade) > size) return false;
    first += size;
  }
  return true;
}

// Whether the truth is not zero, and yet an answer of zeros would have passed.
bool zeros_would_pass(const std::vector<Mark>& marks) {
  bool has_nonzero = false;
  for (const Mark& mark : marks) {
    if (mark.grade != Grade::ok || mark.is_kink) continue;
    if (!(std::abs(mark.right) <= mark.allowed)) return false;
    has_nonzero |= mark.right != ExtendedComplex();
  }
  return has_nonzero;
}

}  // namespace

Field to_field(const std::vector<Tensor>& tensors) {
  std::size_t size = 0;
  for (const Tensor& tensor : tensors) size += tensor.size();
  Field field;
  field.reserve(size);
  for (const Tensor& tensor : tensors) {
    for (Index i = 0; i < tensor.size(); ++i) field.emplace_back(tensor.at(i));
  }
  return field;
}

Extended distance(ExtendedComplex a, ExtendedComplex b) {
  const auto apart = [](Extended x, Extended y) { return x == y ? 0 : x - y; };
  const Extended real = apart(a.real(), b.real());
  const Extended result = a.imag() == b.imag() ? std::abs(real) : std::hypot(real, apart(a.imag(), b.imag()));
  return std::isnan(result) ? infinity : result;
}

std::size_t worst_of(const std::vector<Mark>& marks) {
  return std::ranges::max_element(marks, {}, badness_of) - marks.begin();
}

Verdict verdict_of(const std::vector<Mark>& marks, const Field& got, const std::vector<Slot>& slots, Basis basis) {
  const auto shown = [&](std::size_t i) { return verdict_of(marks[i], got[i], static_cast<Index>(i), slots, basis); };
  const std::size_t worst = worst_of(marks);
  Verdict verdict = shown(worst);
  if (verdict.grade == Grade::undecided && is_mostly_decided(marks, slots)) {
    const auto badness = [](const Mark& mark) { return badness_of(mark.grade == Grade::ok ? mark : Mark()); };
    verdict = shown(std::ranges::max_element(marks, {}, badness) - marks.begin());
    verdict.reason = marks[worst].reason;
    verdict.detail = fmt::format("{} of {} elements are undecided",
                                 std::ranges::count(marks, Grade::undecided, &Mark::grade), marks.size());
  }
  if (verdict.grade == Grade::ok && zeros_would_pass(marks)) {
    verdict.grade = Grade::undecided;
    verdict.reason = Reason::too_little_signal;
  }
  verdict.overall_digits = overall_digits(marks);
  return verdict;
}

Verdict verdict_of(const Mark& mark, ExtendedComplex got, Index entry, const std::vector<Slot>& slots, Basis basis) {
  auto slot = slots.begin();
  for (; entry >= element_count(slot->type.shape); ++slot) entry -= element_count(slot->type.shape);
  const std::string element =
      slot->type.rank() == 0 ? slot->name
                             : fmt::format("{}[{}]", slot->name, fmt::join(unravel(entry, slot->type.shape), ", "));
  if (!mark.has_truth) return {mark.grade, mark.reason, element, basis};
  return {mark.grade, mark.reason, "", basis,
          Evidence{element, is_complex(slot->type.dtype), got, mark.right, mark.error, mark.allowed}};
}

Verdict worse(Verdict a, Verdict b) {
  const auto badness = [](const Verdict& verdict) {
    if (!verdict.evidence) return badness_of({.grade = verdict.grade});
    return badness_of({.grade = verdict.grade, .error = verdict.evidence->error, .allowed = verdict.evidence->allowed});
  };
  return badness(b) > badness(a) ? std::move(b) : std::move(a);
}

}  // namespace assay
