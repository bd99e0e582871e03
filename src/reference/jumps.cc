#include "reference/jumps.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "base/lists.h"

namespace assay {
namespace {

bool is_whole(double x) { return x == std::floor(x); }

bool is_whole(Dtype dtype) { return is_integer(dtype) || dtype == Dtype::boolean; }

bool is_real(Dtype dtype) { return is_floating(dtype) && !is_complex(dtype); }

bool is_power_of_two(double x) { return x != 0 && std::abs(x) == std::ldexp(1.0, std::ilogb(x)); }

bool all_number_attributes(const Node& node, const auto& holds) {
  return std::ranges::all_of(node.op->attributes, [&](const Attribute& each) {
    return each.kind != Attribute::number || node.attrs[each.name].is_null() || holds(node.attrs[each.name].number());
  });
}

bool rounds_to_whole(const Node& node) {
  return node.op->on_whole == OnWhole::rounds &&
         (node.op->is_exact_with == nullptr || node.op->is_exact_with(node.attrs));
}

bool makes_whole(const Node& node) { return rounds_to_whole(node) || node.op->on_whole == OnWhole::makes; }

// What is known of a function's values for any input.
class KnownValues {
 public:
  explicit KnownValues(const Function& function) : function_(&function) {
    for (const Node& node : function.nodes) {
      if (node.calls_function()) continue;
      if (node.kind == Node::constant) constants_[node.out[0]] = node.data.get();
      if (node.kind == Node::table_op && node.op->on_whole == OnWhole::converts && constants_.contains(node.in[0]) &&
          is_real(dtype_of(node)))
        constants_[node.out[0]] = constants_[node.in[0]];
      if (is_real(dtype_of(node)) && gives_whole(node)) whole_floats_.insert(node.out[0]);
    }
  }

  [[nodiscard]] Dtype dtype_of(const Node& node) const { return function_->values[node.out[0]].dtype; }
  [[nodiscard]] bool is_whole_float(ValueId id) const { return whole_floats_.contains(id); }

  // Whether it rounds to integers or to float8.
  [[nodiscard]] bool quantises(const Node& node) const {
    return rounds_to_whole(node) ||
           (node.op->on_whole == OnWhole::converts && (is_integer(dtype_of(node)) || is_float8(dtype_of(node))));
  }

  // Comparisons count. Ops that rank do not, so that the disturbance still reorders their ties.
  [[nodiscard]] bool jumps_at_whole_numbers(const Node& node) const {
    return makes_whole(node) || node.op->on_whole == OnWhole::leaves_rest ||
           (is_whole(dtype_of(node)) && !mixes_elements(*node.op));
  }

  [[nodiscard]] bool only_selects(const Node& node) const {
    const auto is_held = [&](double bound) { return round_to(dtype_of(node), bound) == bound; };
    return node.op->rounding == Rounding::none ||
           (node.op->on_whole == OnWhole::bounds && all_number_attributes(node, is_held));
  }

  [[nodiscard]] bool shifts_whole_number(const Node& node) const {
    return (node.op->on_whole == OnWhole::multiplies || node.op->on_whole == OnWhole::divides) &&
           holds_whole(node.in[0]) && is_constant(node.in[1], is_power_of_two);
  }

 private:
  [[nodiscard]] bool holds_whole(ValueId id) const {
    return is_whole(function_->values[id].dtype) || is_whole_float(id);
  }

  [[nodiscard]] bool is_constant(ValueId id, bool (*holds)(double)) const {
    const auto found = constants_.find(id);
    return found != constants_.end() && std::ranges::all_of(counting(found->second->size()), [&](Index i) {
             return holds(found->second->at(i).real());
           });
  }

  [[nodiscard]] bool keeps_whole(const Node& node) const {
    switch (node.op->on_whole) {
      case OnWhole::unknown:
        return node.op->rounding == Rounding::none;
      case OnWhole::raises:
        return is_constant(node.in[1], [](double x) { return x == 2; });
      default:
        return node.op->on_whole != OnWhole::divides;
    }
  }

  [[nodiscard]] bool gives_whole(const Node& node) const {
    if (node.kind == Node::constant) return is_constant(node.out[0], is_whole);
    return makes_whole(node) ||
           (keeps_whole(node) && all_number_attributes(node, [](double x) { return is_whole(x); }) &&
            std::ranges::all_of(node.in, [&](ValueId id) { return holds_whole(id); }));
  }

  const Function* function_;
  std::map<ValueId, const Tensor*> constants_;
  std::set<ValueId> whole_floats_;
};

}  // namespace

std::map<const Node*, JumpFeeder> jump_feeders(const Function& function) {
  const KnownValues known(function);
  std::set<ValueId> at_whole_jumps;
  std::set<ValueId> quantised;
  std::map<const Node*, JumpFeeder> feeders;
  std::uint64_t fractions = 0;
  for (const Node& node : function.nodes | std::views::reverse) {
    if (node.kind != Node::table_op) continue;
    const ValueId result = node.out[0];
    const Dtype dtype = known.dtype_of(node);
    if (known.jumps_at_whole_numbers(node)) at_whole_jumps.insert(node.in.begin(), node.in.end());
    if (known.quantises(node)) quantised.insert(node.in[0]);
    if (!is_real(dtype) ||
        !(quantised.contains(result) || (known.is_whole_float(result) && at_whole_jumps.contains(result))))
      continue;
    const bool only_selects = known.only_selects(node);
    if (known.is_whole_float(result) || only_selects || known.shifts_whole_number(node)) {
      // The lean goes to the last op that rounds, so that the bound of a later clamp stays exact.
      if (!makes_whole(node)) quantised.insert(node.in.begin(), node.in.end());
      const bool rounds = known.is_whole_float(result) && !only_selects;
      if (node.op->rounding != Rounding::none)
        feeders[&node] = {!rounds                    ? JumpFeeder::exact
                          : mixes_elements(*node.op) ? JumpFeeder::whole_sum
                                                     : JumpFeeder::whole_element,
                          dtype};
    } else {
      feeders[&node] = {JumpFeeder::fraction, dtype, fractions++};
    }
  }
  return feeders;
}

}  // namespace assay
