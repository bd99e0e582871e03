#include "reference/wide_reference.h"

#include <fmt/format.h>

#include <algorithm>

namespace assay {
namespace {

// Caching larger answers would fill the disk.
constexpr Index most_cached_entries = 100'000;

// The numbers of replays at each stage.
constexpr std::array replay_stages{1, 4, 16};

constexpr int guard_bits = 17;

// Sixteen wide replays of more multiply-adds than this take over a quarter of a minute.
constexpr double most_work_for_all_stages = 1e7;

Accuracy accuracy_for(const Program& program, double work_limit) {
  const Dtype dtype = coarsest_dtype(program);
  double smallest = smallest_normal(dtype);
  for (const TensorType& type : program.entry().values) {
    if (is_floating(type.dtype)) smallest = std::min(smallest, smallest_normal(type.dtype));
  }
  return {.bits = guard_bits - std::ilogb(epsilon(dtype)),
          .negligible = Extended(smallest) / 256,
          .pursues_zeros = false,
          .work_limit = work_limit};
}

std::vector<Extended> packed(const Settlement& settlement) {
  std::vector<Extended> numbers{Extended(settlement.level.step_bits), Extended(settlement.level.precision),
                                settlement.largest_output};
  for (std::size_t i = 0; i < settlement.values.size(); ++i) {
    numbers.insert(numbers.end(), {to_extended(settlement.values[i].re), to_extended(settlement.values[i].im),
                                   settlement.uncertainties[i], Extended(static_cast<int>(settlement.certainties[i]))});
  }
  return numbers;
}

Truth unpacked(const std::vector<Extended>& numbers, Level& level) {
  level = {static_cast<int>(numbers[0]), static_cast<int>(numbers[1])};
  Truth truth{.largest_output = numbers[2]};
  for (std::size_t i = 3; i < numbers.size(); i += 4) {
    truth.values.emplace_back(numbers[i], numbers[i + 1]);
    truth.uncertainties.push_back(numbers[i + 2]);
    truth.certainties.push_back(static_cast<Certainty>(static_cast<int>(numbers[i + 3])));
  }
  return truth;
}

}  // namespace

WideReference::WideReference(Problem& problem, Check check, double work_limit, Indices elements)
    : Reference(problem, check, Tier::wide, std::move(elements)),
      quantity_(problem, check, this->elements()),
      accuracy_(accuracy_for(problem.test().program, work_limit)),
      is_cached_(problem.uses_cache() && this->elements().empty() && quantity_.size() <= most_cached_entries) {}

std::vector<Extended> WideReference::remembered(const std::string& what,
                                                const std::function<std::vector<Extended>()>& compute) {
  if (!is_cached_) return compute();
  return problem().cache().recall(fmt::format("{} {} {}", name_of(check()), accuracy_.work_limit, what), compute);
}

const Truth& WideReference::truth() {
  if (truth_) return *truth_;
  return truth_.emplace(unpacked(remembered("truth", [&] { return packed(settle(quantity_, accuracy_)); }), level_));
}

Field WideReference::replay(Perturbation::Kind kind, int number) {
  // Settling the truth chooses the level.
  const Field& right = truth().values;
  if (is_idle_replay(problem(), check(), kind)) return right;
  const auto compute = [&] {
    return mapped(
        quantity_.estimate(problem().test().inputs, level_, replay_perturbation(problem(), check(), kind, number))
            .values,
        [](const WideComplex& value) { return to_extended(value); });
  };
  if (!is_cached_) return compute();
  const std::vector<Extended> parts = remembered(fmt::format("replay {} {}", static_cast<int>(kind), number), [&] {
    std::vector<Extended> numbers;
    for (const ExtendedComplex z : compute()) numbers.insert(numbers.end(), {z.real(), z.imag()});
    return numbers;
  });
  Field field;
  for (std::size_t i = 0; i < parts.size(); i += 2) field.emplace_back(parts[i], parts[i + 1]);
  return field;
}

void WideReference::widen(Spread& spread, Perturbation::Kind kind, int replays) {
  const Field& right = truth().values;
  spread.deviations.resize(right.size());
  spread.squares.resize(right.size());
  spread.fragile.resize(right.size());
  for (; spread.replays < replays; ++spread.replays) {
    const Field moved = replay(kind, spread.replays);
    for (std::size_t i = 0; i < right.size(); ++i) {
      if (is_finite(moved[i]) != is_finite(right[i])) spread.fragile[i] = true;
      const Extended deviation = modulus(moved[i] - right[i]);
      if (!std::isfinite(deviation)) continue;
      spread.deviations[i] = std::max(spread.deviations[i], deviation);
      spread.squares[i] += deviation * deviation;
    }
  }
}

std::size_t WideReference::stages() const {
  // A few elements only give a second opinion, which must be quick.
  const double most_evaluation_work = most_work_for_all_stages / (elements().empty() ? 100 : 1000);
  const bool is_costly = quantity_.work() > most_work_for_all_stages ||
                         ((check() != Check::value || !elements().empty()) && problem().work() > most_evaluation_work);
  return replay_stages.size() - (is_costly ? 1 : 0);
}

const Spread& WideReference::spread(std::size_t stage) {
  spreads_.reserve(replay_stages.size());
  while (spreads_.size() <= stage) {
    Spread spread = spreads_.empty() ? Spread() : spreads_.back();
    widen(spread, Perturbation::spread, replay_stages.at(spreads_.size()));
    spreads_.push_back(std::move(spread));
  }
  return spreads_[stage];
}

const Spread& WideReference::textbook_spread() {
  const bool is_idle = is_idle_replay(problem(), check(), Perturbation::textbook);
  widen(textbook_, Perturbation::textbook, is_idle ? 0 : replay_stages.at(stages() - 1) / 2);
  return textbook_;
}

const Field& WideReference::range_replay() { return range_ ? *range_ : range_.emplace(replay(Perturbation::range, 0)); }

const Field& WideReference::snap_replay() { return snap_ ? *snap_ : snap_.emplace(replay(Perturbation::snap, 0)); }

// A derivative that depends on a gauge has no truth in the first place.
bool WideReference::depends_on_gauge(Index entry) {
  if (check() != Check::value || !problem().has_gauge()) return false;
  Index element = element_of(entry);
  auto output = problem().gauge_dependent().begin();
  for (; element >= std::ssize(*output); ++output) element -= std::ssize(*output);
  return (*output)[element];
}

}  // namespace assay
