#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reference/settle.h"

namespace assay {

enum class Tier : std::uint8_t { wide, float64 };

struct Truth {
  Field values;
  std::vector<Certainty> certainties;
  std::vector<Extended> uncertainties;
  Extended largest_output = 0;
};

// How far random rounding errors moved each entry.
struct Spread {
  std::vector<Extended> deviations;
  // Whether they moved it between the finite numbers and the others.
  std::vector<bool> fragile;
};

// The numbers of replays after which a grade may stop.
constexpr std::array replay_stages{1, 4, 16};

// The disturbance of the replay with that number.
Perturbation replay_perturbation(Perturbation::Kind kind, int number);

// The true answer to one check and what rounding can do to it (docs/grading.md). Each part is computed when first
// needed, and depends on the case alone.
class Reference {
 public:
  // The float64 tier serves values only.
  Reference(Problem& problem, Check check, Tier tier, double work_limit,
            const std::vector<Projection>& projections = {});

  [[nodiscard]] const Quantity& quantity() const { return quantity_; }
  [[nodiscard]] Tier tier() const { return tier_; }

  const Truth& truth();
  // By position in `replay_stages`.
  const Spread& spread(std::size_t stage);
  const Field& drift_replay();
  const Field& range_replay();
  // The larger of the largest entry, and the largest output times the probes, on ordinary inputs.
  Extended ordinary_size();

 private:
  [[nodiscard]] Field entries(const std::vector<Tensor>& inputs, Level level, Perturbation perturbation,
                              Extended* largest_output = nullptr) const;
  Field replay(Perturbation::Kind kind, int number);
  std::vector<Extended> remembered(const std::string& what, const std::function<std::vector<Extended>()>& compute);

  Quantity quantity_;
  Tier tier_;
  Accuracy accuracy_;
  // Whether the results are worth a file.
  bool is_cached_;
  Level level_{};
  std::optional<Truth> truth_;
  std::vector<Spread> spreads_;
  std::optional<Field> drift_;
  std::optional<Field> range_;
  std::optional<Extended> ordinary_size_;
};

}  // namespace assay
