#pragma once

#include "judge/allowance.h"
#include "judge/members.h"

namespace assay {

// Compares every element of an answer with the fast tier's, on all cores. It passes only what `mark_entries` would.
class Sieve {
 public:
  struct Outcome {
    // How many elements have a truth and are further from it than the replays so far allow.
    Index suspects = 0;
    // Those and the elements without a truth, in order. Empty unless they were asked for.
    Indices left;
    // Among those with a truth, the one whose error is the largest multiple of what is allowed.
    Index worst = -1;
    // For each tensor, the elements with the largest truth and the largest error.
    Indices extremes;

    // The worst and the extremes, each once and in order.
    [[nodiscard]] Indices singled_out() const;
  };

  // A Hermitian input's gradient must be reduced to its Hermitian part. `skipped` is as in `Entries`.
  Sieve(FastAnswer& answer, const Members& members, const std::vector<const Tensor*>& tensors,
        std::vector<bool> skipped);

  // Takes at least that many replays first.
  Outcome run(int replays, bool lists_left);

  [[nodiscard]] ExtendedComplex got(Index element) const;
  [[nodiscard]] Extended error(Index element) const;
  // The rounding allowance, by the replays so far.
  [[nodiscard]] double allowed(Index element) const;
  [[nodiscard]] const Allowance& allowance() const { return allowance_; }

 private:
  struct Block;

  [[nodiscard]] Block run_block(std::size_t slot, Index begin, Index end, bool lists_left) const;

  FastAnswer* answer_;
  const Members* members_;
  const std::vector<const Tensor*>* tensors_;
  std::vector<bool> skipped_;
  Dtype coarsest_;
  Allowance allowance_;
  const FastAnswer::Moves* moves_;
};

}  // namespace assay
