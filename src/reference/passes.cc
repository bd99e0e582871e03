#include "reference/passes.h"

#include <algorithm>

#include "program/input_domains.h"
#include "reference/dependence.h"

namespace assay {
namespace {

// Moves an input, within the Hermitian matrices if it must stay there.
class Mover {
 public:
  Mover(const Case& test, const Slot& slot)
      : input_(slot.position), order_(is_hermitian_input(test.program, input_) ? slot.type.shape.back() : 0) {}

  void move(Pass& pass, Index element, std::complex<double> by) const {
    pass.shifts.push_back({input_, element, order_ == 0 ? by : by / 2.0});
    if (order_ != 0) pass.shifts.push_back({input_, mirrored(element, order_), std::conj(by) / 2.0});
  }

 private:
  std::size_t input_;
  Index order_;
};

Sweep sweep_of(const Case& test, const Plan& plan, const Slot& slot, Index first_entry) {
  const Index size = element_count(slot.type.shape);
  std::vector<Indices> inputs;
  inputs.reserve(test.inputs.size());
  for (const Tensor& input : test.inputs) inputs.push_back(Linking::ungrouped(input.type()));
  inputs[slot.position] = counting(size);
  Groups groups(size);
  Linking linking{plan, groups};
  const std::vector<Indices> outputs = walk(plan, plan.entry(), std::move(inputs), linking);

  Sweep sweep;
  Indices numbers(size, Groups::none);
  for (const Slot& output : slots_of(test, Check::jvp)) {
    for (const Index member : outputs[output.position]) {
      const Index root = groups.root(member);
      if (root != Groups::none && numbers[root] == Groups::none) numbers[root] = sweep.groups++;
      sweep.group_of_output.push_back(root == Groups::none ? root : numbers[root]);
    }
  }
  const Mover mover(test, slot);
  std::vector<std::size_t> passes_used(sweep.groups);
  for (Index element = 0; element < size; ++element) {
    const Index group = numbers[groups.root(element)];
    for (const bool imaginary : {false, true}) {
      if (group == Groups::none || (imaginary && !is_complex(slot.type.dtype))) continue;
      if (passes_used[group] == sweep.passes.size()) sweep.passes.emplace_back();
      Pass& pass = sweep.passes[passes_used[group]++];
      mover.move(pass, element, imaginary ? std::complex<double>(0, 1) : 1);
      pass.targets.push_back({group, first_entry + element, imaginary});
    }
  }
  return sweep;
}

}  // namespace

std::vector<Sweep> element_sweeps(const Case& test, const Plan& plan) {
  std::vector<Sweep> sweeps;
  Index first_entry = 0;
  for (const Slot& slot : slots_of(test, Check::vjp)) {
    sweeps.push_back(sweep_of(test, plan, slot, first_entry));
    first_entry += element_count(slot.type.shape);
  }
  return sweeps;
}

Sweep projection_sweep(const Case& test, const std::vector<Projection>& projections) {
  Sweep sweep{.groups = 1};
  for (const Slot& output : slots_of(test, Check::jvp)) {
    sweep.group_of_output.resize(sweep.group_of_output.size() + element_count(output.type.shape));
  }
  std::vector<Mover> movers;
  Indices starts{0};
  for (const Slot& slot : slots_of(test, Check::vjp)) {
    movers.emplace_back(test, slot);
    starts.push_back(starts.back() + element_count(slot.type.shape));
  }
  for (const Projection& projection : projections) {
    Pass pass{.targets = {{0, std::ssize(sweep.passes), false}}};
    for (const auto& [element, weight] : projection) {
      const Index slot = std::ranges::upper_bound(starts, element) - starts.begin() - 1;
      movers[slot].move(pass, element - starts[slot], weight);
    }
    sweep.passes.push_back(std::move(pass));
  }
  return sweep;
}

}  // namespace assay
