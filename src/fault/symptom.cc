#include "fault/symptom.h"

#include <algorithm>
#include <cmath>

namespace assay {

std::pair<Symptom, double> common_symptom(const std::vector<Verdict>& failures, bool has_died) {
  if (failures[0].grade == Grade::crashed) return {has_died ? Symptom::death : Symptom::error, 1};
  const auto all = [&](const auto& holds) {
    return std::ranges::all_of(failures, [&](const Verdict& each) { return each.evidence && holds(*each.evidence); });
  };
  if (failures[0].grade == Grade::nonfinite) {
    const auto is_nan = [](const Evidence& each) { return std::isnan(each.got.real()) || std::isnan(each.got.imag()); };
    return {all(is_nan) ? Symptom::nan : Symptom::infinite, 1};
  }
  const auto all_near = [&](const auto& model) {
    return all([&](const Evidence& each) { return std::abs(each.got - model(each.right)) <= each.error / 8; });
  };
  constexpr long double negligible = 1e-15;
  if (all([](const Evidence& each) { return std::abs(each.got) <= negligible * std::abs(each.right); }))
    return {Symptom::zero, 1};
  // One element fits some relation by chance.
  constexpr std::size_t fewest = 3;
  const std::optional<Evidence>& last = failures.back().evidence;
  if (failures.size() < fewest || !last || !all([](const Evidence& each) { return std::isfinite(each.error); }))
    return {Symptom::wrong, 1};
  if (all_near([](auto right) { return -right; })) return {Symptom::negated, 1};
  if (all_near([](auto right) { return std::conj(right); })) return {Symptom::conjugated, 1};
  const long double factor = (last->got / last->right).real();
  if (factor != 0 && all_near([&](auto right) { return factor * right; }))
    return {Symptom::scaled, static_cast<double>(factor)};
  return {Symptom::wrong, 1};
}

Reason misbehaviour_of(const Verdict& verdict) {
  const Reason reason = verdict.reason;
  const bool is_conduct = reason >= Reason::changed_input && reason <= Reason::unwritten_output;
  return is_conduct || reason == Reason::wrong_shape ? reason : Reason::none;
}

}  // namespace assay
