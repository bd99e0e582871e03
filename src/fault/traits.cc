#include "fault/traits.h"

#include <algorithm>

#include "base/json.h"
#include "base/lists.h"
#include "fault/localise.h"
#include "program/program_json.h"

namespace assay {
namespace {

constexpr std::size_t most_traits = 3;

Index last_extent(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }

Index longest_extent(const Shape& shape) { return shape.empty() ? 1 : std::ranges::max(shape); }

// What a trait with a size compares that with.
Index measure_of(Trait::Kind kind, const Case& test) {
  if (kind == Trait::operands) return std::ssize(test.inputs);
  Index largest = 0;
  for (const Tensor& input : test.inputs) {
    const Shape& shape = input.shape();
    largest = std::max(largest, kind == Trait::elements         ? input.size()
                                : kind == Trait::rank           ? std::ssize(shape)
                                : kind == Trait::long_last_axis ? last_extent(shape)
                                                                : longest_extent(shape));
  }
  return largest;
}

bool has_attribute_trait(const Trait& trait, const Node& node, Index rank) {
  if (trait.kind == Trait::attribute) return json_text(attrs_json(node.attrs).value(trait.name, Json())) == trait.value;
  if (node.attrs["dim"].is_null()) return false;
  const bool is_last = node.attrs["dim"].integers() == Indices{rank - 1};
  return is_last == (trait.kind == Trait::last_axis);
}

bool has_trait(const Trait& trait, const Case& test, const Op* op) {
  const Shape& first = test.inputs.at(0).shape();
  const Index rank = std::ssize(first);
  const Node* node = op != nullptr ? use_of(*op, test.program) : nullptr;
  const auto any_shape = [&](const auto& has) { return std::ranges::any_of(test.inputs, has, &Tensor::shape); };
  const auto has_extent = [&](Index extent) {
    return any_shape([&](const Shape& shape) { return std::ranges::count(shape, extent) > 0; });
  };
  switch (trait.kind) {
    case Trait::empty:
      return has_extent(0);
    case Trait::scalar:
      return measure_of(Trait::rank, test) == 0;
    case Trait::one_operand:
      return test.inputs.size() == 1;
    case Trait::number:
      return std::ranges::any_of(test.program.entry().nodes, &Node::is_number);
    case Trait::attribute:
    case Trait::inner_axis:
    case Trait::last_axis:
      return node != nullptr && has_attribute_trait(trait, *node, rank);
    case Trait::broadcast:
      return op != nullptr && broadcasts_freely(*op) && any_shape([&](const Shape& shape) { return shape != first; });
    case Trait::wide:
      return rank > 1 && first.back() > first.end()[-2];
    case Trait::tall:
      return rank > 1 && first.back() < first.end()[-2];
    case Trait::square:
      return rank > 1 && first.back() == first.end()[-2];
    case Trait::batch:
      return op != nullptr && op->cost != nullptr && measure_of(Trait::rank, test) > 2;
    case Trait::ragged:
      return last_extent(first) > trait.size && last_extent(first) % trait.size != 0;
    case Trait::short_axes:
      return measure_of(Trait::long_axis, test) <= trait.size;
    case Trait::unit_axis:
      return has_extent(1);
    default:
      return measure_of(trait.kind, test) >= trait.size;
  }
}

// In the order of their kinds.
std::vector<Trait> shared_traits(const std::vector<Case>& cases, const Op* op) {
  std::vector<Trait> traits;
  for (int number = Trait::empty; number <= Trait::unit_axis; ++number) {
    const auto kind = static_cast<Trait::Kind>(number);
    const Indices measures = mapped(cases, [&](const Case& each) { return measure_of(kind, each); });
    if (kind == Trait::attribute) {
      const Node* node = op != nullptr ? use_of(*op, cases[0].program) : nullptr;
      const Json attrs = node != nullptr ? attrs_json(node->attrs) : Json::object();
      for (const auto& item : attrs.items()) {
        if (!item.value().is_array() && item.key() != "dim")
          traits.push_back({kind, 0, item.key(), json_text(item.value())});
      }
    } else if (kind == Trait::ragged) {
      for (const Index tile : {2, 4, 8, 16, 32, 64, 128}) traits.push_back({kind, tile});
    } else if (kind == Trait::short_axes) {
      traits.push_back({kind, std::ranges::max(measures)});
    } else {
      traits.push_back({kind, kind >= Trait::long_axis && kind <= Trait::operands ? std::ranges::min(measures) : 0});
    }
  }
  std::erase_if(traits, [&](const Trait& trait) {
    return !std::ranges::all_of(cases, [&](const Case& each) { return has_trait(trait, each, op); });
  });
  return traits;
}

}  // namespace

bool has_traits(const std::vector<Trait>& traits, const Case& test, const Op* op) {
  return std::ranges::all_of(traits, [&](const Trait& trait) { return has_trait(trait, test, op); });
}

std::vector<Trait> telling_traits(const std::vector<Case>& failing, const std::vector<Case>& passing, const Op* op) {
  const std::vector<Trait> shared = shared_traits(failing, op);
  std::vector<const Case*> left = mapped(passing, [](const Case& each) { return &each; });
  const auto ruled_out = [&](const Trait& trait) {
    return std::ranges::count_if(left, [&](const Case* each) { return !has_trait(trait, *each, op); });
  };
  std::vector<Trait> chosen;
  while (!shared.empty() && chosen.size() < most_traits) {
    const Trait& best = *std::ranges::max_element(shared, {}, ruled_out);
    // Some trait rules out any one case by chance.
    if (ruled_out(best) < 2) break;
    std::erase_if(left, [&](const Case* each) { return !has_trait(best, *each, op); });
    chosen.push_back(best);
  }
  return chosen;
}

bool is_trivial(const Trait& trait) {
  return trait.kind >= Trait::long_axis && trait.kind <= Trait::operands &&
         trait.size <= (trait.kind == Trait::rank ? 1 : 2);
}

}  // namespace assay
