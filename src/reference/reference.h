#pragma once

#include <vector>

#include "reference/settle.h"

namespace assay {

enum class Tier : std::uint8_t { wide, fast };

struct Truth {
  Field values;
  std::vector<Certainty> certainties;
  std::vector<Extended> uncertainties;
  Extended largest_output = 0;
};

// How far some random replays moved each entry.
struct Spread {
  int replays = 0;
  // The largest move, and the sum of the squares of all.
  std::vector<Extended> deviations;
  std::vector<Extended> squares;
  // Whether they moved it between the finite numbers and the others.
  std::vector<bool> fragile;
};

// The true answer to one check and what rounding can do to it, for all of its elements or some. An element is a place
// in the check's tensors laid end to end, and an entry is a place in what the reference gives. Each part is computed
// when first needed.
class Reference {
 public:
  // `elements` must ascend. An empty list stands for all.
  Reference(Problem& problem, Check check, Tier tier, Indices elements)
      : problem_(&problem), check_(check), tier_(tier), elements_(std::move(elements)) {}
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;
  virtual ~Reference() = default;

  [[nodiscard]] Problem& problem() const { return *problem_; }
  [[nodiscard]] Check check() const { return check_; }
  [[nodiscard]] Tier tier() const { return tier_; }
  [[nodiscard]] const Indices& elements() const { return elements_; }
  [[nodiscard]] Index element_of(Index entry) const { return elements_.empty() ? entry : elements_[entry]; }

  virtual const Truth& truth() = 0;
  // Each stage adds replays, and grading may stop after any at which every entry has passed.
  [[nodiscard]] virtual std::size_t stages() const = 0;
  // The spread under random rounding errors.
  virtual const Spread& spread(std::size_t stage) = 0;
  const Spread& full_spread() { return spread(stages() - 1); }
  // The spread under the errors of textbook formulas, of derivative rules, and of sums added in their own dtype.
  virtual const Spread& textbook_spread() = 0;
  virtual const Field& range_replay() = 0;
  virtual const Field& snap_replay() = 0;
  // Whether an entry that has a truth depends on a factorisation's choice of signs, phases or bases.
  virtual bool depends_on_gauge(Index entry) = 0;

 private:
  Problem* problem_;
  Check check_;
  Tier tier_;
  Indices elements_;
};

// The disturbance of the replay with that number.
Perturbation replay_perturbation(const Problem& problem, Check check, Perturbation::Kind kind, int number,
                                 double gain = 1);

// Whether a replay of that kind leaves the check as it is.
bool is_idle_replay(const Problem& problem, Check check, Perturbation::Kind kind);

}  // namespace assay
