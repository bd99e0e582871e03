#include "judge/sieve.h"

#include <set>

#include "base/parallel.h"
#include "judge/marks.h"

namespace assay {
namespace {

// An element and the measure by which it leads.
struct Leader {
  double measure = -1;
  Index element = -1;

  void offer(double other, Index at) {
    if (other > measure) *this = {other, at};
  }
};

}  // namespace

struct Sieve::Block {
  Index suspects = 0;
  Indices left;
  Leader worst;
  Leader largest_truth;
  Leader largest_error;
};

Indices Sieve::Outcome::singled_out() const {
  std::set<Index> elements(extremes.begin(), extremes.end());
  if (worst >= 0) elements.insert(worst);
  return {elements.begin(), elements.end()};
}

Sieve::Sieve(FastAnswer& answer, const Members& members, const std::vector<const Tensor*>& tensors,
             std::vector<bool> skipped)
    : answer_(&answer),
      members_(&members),
      tensors_(&tensors),
      skipped_(std::move(skipped)),
      coarsest_(coarsest_dtype(answer.problem().test().program)),
      allowance_(coarsest_, derivative_order(answer.check()), answer.problem().is_exact()),
      moves_(&answer.moves(Perturbation::spread, 0)) {
  skipped_.resize(tensors.size());
}

ExtendedComplex Sieve::got(Index element) const {
  const std::size_t slot = slot_holding(answer_->starts(), element);
  return (*tensors_)[slot]->at(element - answer_->starts()[slot]);
}

Extended Sieve::error(Index element) const {
  const ExtendedComplex right = answer_->element_in(answer_->truth(), element);
  return has_nan(right) && has_nan(got(element)) ? 0 : distance(got(element), right);
}

double Sieve::allowed(Index element) const {
  const std::size_t slot = slot_holding(answer_->starts(), element);
  const Dtype dtype = answer_->slots()[slot].type.dtype;
  const double spread = moves_->largest.empty() ? 0 : moves_->largest[element];
  if (!is_floating(dtype)) return static_cast<double>(allowance_.rounding(0, spread));
  const ExtendedComplex right = answer_->element_in(answer_->truth(), element);
  const Extended size = std::max(is_finite(right) ? modulus(right) : 0, members_->scale_of(element, slot));
  return static_cast<double>(allowance_.rounding(size, spread)) + answer_->uncertainty(element) +
         absolute_allowance(dtype, coarsest_, derivative_order(answer_->check()));
}

Sieve::Block Sieve::run_block(std::size_t slot, Index begin, Index end, bool lists_left) const {
  const Index start = answer_->starts()[slot];
  const Tensor& tensor = *(*tensors_)[slot];
  const Dtype dtype = answer_->slots()[slot].type.dtype;
  const int order = derivative_order(answer_->check());
  Block block;
  const auto compare = [&](Index element, double size, double off, double bound) {
    block.largest_truth.offer(size, element);
    block.largest_error.offer(off, element);
    if (off > block.worst.measure * bound || block.worst.element < 0)
      block.worst = {off > 0 ? off / bound : 0, element};
    if (off <= bound) return;
    ++block.suspects;
    if (lists_left) block.left.push_back(element);
  };
  const auto compare_with_care = [&](Index element) {
    if (answer_->certainty(element) == Certainty::settled) {
      const ExtendedComplex right = answer_->element_in(answer_->truth(), element);
      compare(element, is_finite(right) ? static_cast<double>(modulus(right)) : 0, static_cast<double>(error(element)),
              allowed(element));
    } else if (lists_left) {
      block.left.push_back(element);
    }
  };
  if (is_complex(dtype) || is_complex(tensor.dtype()) || !is_floating(dtype) || order > 1 ||
      answer_->problem().factorises()) {
    for (Index i = begin; i < end; ++i) compare_with_care(start + i);
    return block;
  }
  // The same as `allowed`, for the commonest tensors and in plain float64.
  const auto relative = static_cast<double>(allowance_.rounding(1, 0));
  const auto margin = static_cast<double>(allowance_.rounding(0, 1));
  const double floor = absolute_allowance(dtype, coarsest_, order);
  const std::span<const double> right = parts_of(answer_->truth()[slot]);
  std::vector<double> given(end - begin);
  tensor.read(begin, given);
  for (Index i = begin; i < end; ++i) {
    const double off = std::abs(given[i - begin] - right[i]);
    const double spread = moves_->largest.empty() ? 0 : moves_->largest[start + i];
    if (std::isfinite(off)) {
      compare(start + i, std::abs(right[i]), off, relative * std::abs(right[i]) + margin * spread + floor);
    } else {
      compare_with_care(start + i);
    }
  }
  return block;
}

Sieve::Outcome Sieve::run(int replays, bool lists_left) {
  answer_->moves(Perturbation::spread, replays);
  Outcome outcome;
  Leader worst;
  for (std::size_t slot = 0; slot < tensors_->size(); ++slot) {
    const Index size = (*tensors_)[slot]->size();
    if (skipped_[slot] || size == 0) continue;
    std::vector<Block> blocks((size + usual_block - 1) / usual_block);
    for_each_block(size, usual_block, [&](Index begin, Index end) {
      blocks[begin / usual_block] = run_block(slot, begin, end, lists_left);
    });
    Block all;
    for (const Block& block : blocks) {
      outcome.suspects += block.suspects;
      outcome.left.insert(outcome.left.end(), block.left.begin(), block.left.end());
      worst.offer(block.worst.measure, block.worst.element);
      all.largest_truth.offer(block.largest_truth.measure, block.largest_truth.element);
      all.largest_error.offer(block.largest_error.measure, block.largest_error.element);
    }
    if (all.largest_truth.element >= 0)
      outcome.extremes.insert(outcome.extremes.end(), {all.largest_truth.element, all.largest_error.element});
  }
  outcome.worst = worst.element;
  return outcome;
}

}  // namespace assay
