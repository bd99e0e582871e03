#include "reference/passes.h"

#include "program/input_domains.h"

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

// Packs the moves of one input into as few passes as its groups allow.
class Packer {
 public:
  Packer(const Case& test, const Slot& slot, const Grouping& grouping)
      : mover_(test, slot), grouping_(&grouping), sweep_{grouping.of_output, grouping.count}, used_(grouping.count) {}

  // The projection's elements count from `start`.
  void add(const Projection& projection, Index start, Index entry, bool imaginary) {
    const Index group = grouping_->of_element[projection.front().first - start];
    if (group == Groups::none) return;
    if (used_[group] == sweep_.passes.size()) sweep_.passes.emplace_back();
    Pass& pass = sweep_.passes[used_[group]++];
    for (const auto& [element, weight] : projection) mover_.move(pass, element - start, weight);
    pass.targets.push_back({group, entry, imaginary});
  }

  Sweep finish() && { return std::move(sweep_); }

 private:
  Mover mover_;
  const Grouping* grouping_;
  Sweep sweep_;
  // How many passes each group has a part in.
  std::vector<std::size_t> used_;
};

// `fill` gets a packer, its slot, and the position of the slot's first element.
template <class Fill>
std::vector<Sweep> sweeps_of(const Case& test, const std::vector<Grouping>& groupings, Fill fill) {
  std::vector<Sweep> sweeps;
  Index start = 0;
  auto grouping = groupings.begin();
  for (const Slot& slot : slots_of(test, Check::vjp)) {
    Packer packer(test, slot, *grouping++);
    fill(packer, slot, start);
    if (Sweep sweep = std::move(packer).finish(); !sweep.passes.empty()) sweeps.push_back(std::move(sweep));
    start += element_count(slot.type.shape);
  }
  return sweeps;
}

}  // namespace

std::vector<Sweep> element_sweeps(const Case& test, const std::vector<Grouping>& groupings) {
  return sweeps_of(test, groupings, [](Packer& packer, const Slot& slot, Index start) {
    for (Index entry = start; entry < start + element_count(slot.type.shape); ++entry) {
      packer.add({{entry, 1}}, start, entry, false);
      if (is_complex(slot.type.dtype)) packer.add({{entry, {0, 1}}}, start, entry, true);
    }
  });
}

std::vector<Sweep> projection_sweeps(const Case& test, const std::vector<Grouping>& groupings,
                                     const std::vector<Projection>& projections) {
  return sweeps_of(test, groupings, [&](Packer& packer, const Slot& slot, Index start) {
    for (Index entry = 0; entry < std::ssize(projections); ++entry) {
      const Index first = projections[entry].front().first;
      if (first >= start && first < start + element_count(slot.type.shape))
        packer.add(projections[entry], start, entry, false);
    }
  });
}

}  // namespace assay
