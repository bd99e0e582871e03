#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "program/case.h"
#include "reference/cache.h"
#include "reference/grouping.h"

namespace assay {

// A case, with what all its checks share. Each part is worked out when first needed.
class Problem {
 public:
  // The case must outlive the problem.
  explicit Problem(const Case& test, bool uses_cache = true);

  // With its composite ops expanded.
  [[nodiscard]] const Case& test() const { return *test_; }
  // The multiply-adds in one evaluation.
  [[nodiscard]] double work() const { return work_; }
  // Whether some op combines elements of one operand.
  [[nodiscard]] bool mixes_elements() const { return mixes_elements_; }
  [[nodiscard]] bool is_single_op() const { return op_count_ <= 1; }
  // Whether it has a reduction among several ops, which a kernel may fuse.
  [[nodiscard]] bool has_fusable_reduction() const { return !is_single_op() && mixes_elements(); }
  // Whether it has a factorisation, a solve or a matrix function.
  [[nodiscard]] bool factorises() const { return factorises_; }
  // Whether no op rounds, so that rounding cannot carry an input across a jump.
  [[nodiscard]] bool is_exact() const { return is_exact_; }
  // Whether a computed fraction is rounded to an integer or to float8.
  [[nodiscard]] bool quantises() const { return quantises_; }
  // Whether a library's choice among ties can change an output in a way that `Op::order_ties` does not undo.
  [[nodiscard]] bool has_free_ties() const { return has_free_ties_; }
  // Whether it has an op whose inner steps each library orders in its own way.
  [[nodiscard]] bool has_composite_op() const { return expanded_ != nullptr; }
  [[nodiscard]] bool has_gauge() const { return has_gauge_; }

  [[nodiscard]] bool uses_cache() const { return uses_cache_; }

  const Plan& plan();
  CaseCache& cache();
  // For each element of each output, whether it depends on a factorisation's choice of signs, phases or bases.
  const std::vector<std::vector<bool>>& gauge_dependent();
  // The grouping of each input that has a gradient.
  const std::vector<Grouping>& groupings();
  // Whether an input's mask of −∞ passes through to an output, where no difference can be taken.
  bool has_masked_output();

 private:
  // Null where the case has no composite op.
  std::shared_ptr<const Case> expanded_;
  const Case* test_;
  bool uses_cache_;
  double work_;
  bool factorises_;
  Index op_count_ = 0;
  bool mixes_elements_ = false;
  bool has_free_ties_ = false;
  bool has_gauge_ = false;
  bool is_exact_ = true;
  bool quantises_ = false;
  std::optional<Plan> plan_;
  std::optional<CaseCache> cache_;
  std::vector<std::vector<bool>> gauge_dependent_;
  std::optional<std::vector<Grouping>> groupings_;
  std::optional<bool> has_masked_output_;
};

// Whether the entry's node ranks an input, and no other node reads the positions that it gives.
bool ranks_an_input(const Function& entry, const Node& node);

// Whether some element is −∞.
bool has_mask(const Tensor& tensor);

}  // namespace assay
