#include <cmath>

#include "base/lists.h"
#include "reference/jumps.h"

namespace assay {
namespace {

template <Real R>
auto& elements_of(std::vector<Array<R>>& results) {
  return std::get<Dense<R>>(results[0]).data;
}

constexpr std::uint64_t first_bare_replay = 12;
constexpr std::uint64_t bare_replays = 4;

// The first two replays take each side for all elements. Later ones part them, since two jumps can cancel.
bool leans_outwards(std::uint64_t replay, std::uint64_t ordinal, std::uint64_t position, Random& random) {
  if (replay < 2) return replay == 0;
  if (!only_leans(replay)) return random.bits() % 2 == 0;
  return (replay + (replay < first_bare_replay + bare_replays / 2 ? ordinal : position)) % 2 == 0;
}

template <Real R>
void lean(std::vector<Array<R>>& results, const JumpFeeder& feeder, std::uint64_t replay) {
  constexpr double roundings = 4;
  const double step = roundings * epsilon(feeder.dtype);
  Random random(Random(replay).bits() + feeder.ordinal);
  std::uint64_t position = 0;
  for (R& x : elements_of<R>(results))
    x *= leans_outwards(replay, feeder.ordinal, position++, random) ? 1 + step : 1 - step;
}

template <Real R>
std::vector<Array<R>> on_magnitudes(const Step& step, const Operands<R>& operands) {
  std::vector<Array<R>> magnitudes = mapped(operands, [](const Array<R>* each) { return *each; });
  for (Array<R>& each : magnitudes) {
    for (R& x : std::get<Dense<R>>(each).data) x = x < 0 ? -x : x;
  }
  Perturbation none;
  return step.run(pointers_to(magnitudes), none);
}

}  // namespace

bool only_leans(std::uint64_t replay) {
  return replay >= first_bare_replay && replay < first_bare_replay + bare_replays;
}

template <Real R>
std::vector<Array<R>> JumpFeeder::run(const Step& step, const Operands<R>& operands, Perturbation& perturbation) const {
  Perturbation none;
  std::vector<Array<R>> results = step.run(operands, kind == exact ? none : perturbation);
  if (kind == fraction) lean<R>(results, *this, perturbation.replay());
  if (kind == fraction || kind == exact) return results;

  std::vector<Array<R>> truth = step.run(operands, none);
  std::vector<Array<R>> totals = kind == whole_sum ? on_magnitudes<R>(step, operands) : truth;
  for (std::size_t i = 0; i < elements_of<R>(results).size(); ++i) {
    const R& right = elements_of<R>(truth)[i];
    // No partial sum exceeds that of all the terms of one sign.
    const double reach = (std::abs(to_double(elements_of<R>(totals)[i])) + std::abs(to_double(right))) / 2;
    R& x = elements_of<R>(results)[i];
    x = reach <= 2 / epsilon(dtype) ? right : nearbyint(x);
  }
  return results;
}

template std::vector<Array<double>> JumpFeeder::run<double>(const Step&, const Operands<double>&, Perturbation&) const;
template std::vector<Array<Wide>> JumpFeeder::run<Wide>(const Step&, const Operands<Wide>&, Perturbation&) const;

}  // namespace assay
