#include "report/condition_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/lists.h"
#include "fault/symptom.h"
#include "fault/traits.h"

namespace assay {
namespace {

// The noun phrase, and whether it is a plural.
std::pair<std::string, bool> quantity_text(const Sides<std::string>& nestings) {
  const std::size_t order = nestings.failing.at(0).size();
  if (order == 0) return {"the value", false};
  if (order == 1 && nestings.failing.size() > 1) return {"the gradient and the forward derivative", true};
  if (order == 1) return {nestings.failing[0] == "r" ? "the gradient" : "the forward derivative", false};
  const auto spelt = [](const std::string& nesting) {
    return fmt::format("{}",
                       fmt::join(mapped(nesting, [](char c) { return c == 'r' ? "reverse" : "forward"; }), "-over-"));
  };
  const std::string ways = nestings.passing.empty() ? "" : listed_text(mapped(nestings.failing, spelt)) + " ";
  return {ways + (order == 2 ? "second" : "third") + " derivatives", true};
}

// Two digits are all that the search for a threshold gives.
std::string magnitude_text(double magnitude) {
  const std::string rounded = fmt::format("{:.2g}", magnitude);
  return magnitude >= 1 && magnitude < 1e5 ? fmt::format("{:g}", std::stod(rounded)) : rounded;
}

std::string values_text(const Condition& condition) {
  const double level = condition.level;
  switch (condition.values) {
    case Values::ordinary:
      return "";
    case Values::negative:
      return "for negative inputs";
    case Values::positive:
      return "for positive inputs";
    case Values::nan:
      return "where an input is NaN";
    case Values::infinite:
      return fmt::format("where an input is {}", level < 0 ? "-inf" : "inf");
    case Values::singular:
      return level > 1 ? fmt::format("at singular matrices that are {} ranks short", level) : "at singular matrices";
    case Values::equal_spectrum:
      return "at matrices with equal singular values";
    case Values::point:
      return level == 0 ? "where an input is exactly zero" : fmt::format("where an input is exactly {:g}", level);
    case Values::ties:
      return "where inputs are tied";
    case Values::nearly_singular:
      return "at nearly singular matrices";
    case Values::close_spectrum:
      return "at matrices with nearly equal singular values";
    case Values::signed_zero:
      return "where the sign of a zero matters, as on a branch cut";
    case Values::large:
      return "for large inputs, from about " + magnitude_text(level);
    case Values::small:
      return "for small inputs, below about " + magnitude_text(level);
    default:
      return level > 0 ? "near particular inputs of magnitude " + magnitude_text(level) : "near particular inputs";
  }
}

std::string trait_text(const Trait& trait) {
  constexpr auto phrases =
      std::to_array<std::string_view>({"for empty tensors",
                                       "for scalars",
                                       "with one operand",
                                       "with a Python number",
                                       "with {1}={2}",
                                       "along any axis but the last",
                                       "along the last axis",
                                       "where operands are broadcast",
                                       "for wide matrices",
                                       "for tall matrices",
                                       "for square matrices",
                                       "for batches",
                                       "with an axis of {0} or longer",
                                       "with a last axis of {0} or longer",
                                       "from {0} elements on",
                                       "from rank {0} on",
                                       "from {0} operands on",
                                       "where the last axis is longer than {0} and no multiple of it",
                                       "where no axis is longer than {0}",
                                       "with an axis of length 1"});
  return fmt::format(fmt::runtime(phrases.at(trait.kind)), trait.size, trait.name, trait.value);
}

std::string dtypes_text(const Sides<Dtype>& dtypes) {
  if (dtypes.passing.empty()) return "";
  const auto divides = [&](const auto& has) {
    return std::ranges::all_of(dtypes.failing, has) && std::ranges::none_of(dtypes.passing, has);
  };
  if (dtypes.failing.size() > 1 && divides(is_complex)) return "for complex numbers";
  if (dtypes.failing.size() > 1 && divides(std::not_fn(is_complex))) return "for real numbers";
  return "in " + listed_text(mapped(dtypes.failing, [](Dtype each) { return std::string(name_of(each)); }));
}

}  // namespace

std::string_view meaning_of(Check check) {
  switch (check) {
    case Check::value:
      return "value";
    case Check::jvp:
      return "forward derivative";
    case Check::jvp2:
      return "second forward derivative";
    case Check::jvp3:
      return "third forward derivative";
    case Check::vjp:
      return "gradient";
    case Check::hvp:
      return "second derivative";
    default:
      return "third derivative";
  }
}

std::string nesting_text(const std::string& nesting) {
  const auto ways = mapped(nesting, [](char way) { return way == 'f' ? "forward" : "reverse"; });
  return nesting.empty() ? "value" : fmt::format("{}{}", fmt::join(ways, " over "), ways.size() == 1 ? " mode" : "");
}

std::string listed_text(std::vector<std::string> items) {
  constexpr std::size_t most = 5;
  if (const std::size_t count = items.size(); count > most + 1) {
    items.resize(most);
    items.push_back(fmt::format("{} more", count - most));
  }
  if (items.size() < 2) return items.empty() ? "" : items[0];
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string symptom_text(const Diagnosis& diagnosis) {
  const auto [quantity, is_plural] = quantity_text(diagnosis.condition.nestings);
  const Reason misbehaviour = misbehaviour_of(diagnosis.verdict);
  if (misbehaviour != Reason::none && misbehaviour != Reason::wrong_shape)
    return fmt::format("in {}, {}", quantity, sentence_of(misbehaviour));
  const std::string verb = is_plural ? "are" : "is";
  const std::string has = is_plural ? "have" : "has";
  if (misbehaviour == Reason::wrong_shape) return fmt::format("{} {} the wrong shape", quantity, has);
  const double excess = diagnosis.factor - 1;
  // Any answers near zero fit a small factor.
  const std::string scale = std::abs(diagnosis.factor) < 0.1 ? "wrong"
                            : std::abs(excess) < 0.5
                                ? fmt::format("{:.2g}% too {}", 100 * std::abs(excess), excess > 0 ? "large" : "small")
                                : fmt::format("{:.3g} times what is right", diagnosis.factor);
  const std::array<std::string, 9> predicates{verb + " wrong",
                                              verb + " zero",
                                              has + " the wrong sign",
                                              verb + " conjugated",
                                              verb + " " + scale,
                                              verb + " NaN",
                                              verb + " not finite",
                                              is_plural ? "raise an error" : "raises an error",
                                              is_plural ? "crash the process" : "crashes the process"};
  return quantity + " " + predicates.at(static_cast<std::size_t>(diagnosis.symptom));
}

std::vector<std::string> condition_phrases(const Condition& condition) {
  std::vector<std::string> phrases{values_text(condition)};
  for (const Trait& trait : condition.traits) phrases.push_back(is_trivial(trait) ? "" : trait_text(trait));
  if (!condition.views.empty()) {
    const auto names = mapped(condition.views, [](MemoryLayout each) { return std::string(name_of(each)); });
    phrases.push_back(
        fmt::format("on {} views{}", listed_text(names), condition.is_of_cotangent ? " as cotangents" : ""));
  }
  if (condition.needs_scaled_probes) phrases.emplace_back("with a large or small cotangent or direction");
  phrases.push_back(dtypes_text(condition.dtypes));
  if (!condition.modes.passing.empty()) phrases.push_back("in " + listed_text(condition.modes.failing) + " mode");
  std::erase(phrases, "");
  return phrases;
}

}  // namespace assay
