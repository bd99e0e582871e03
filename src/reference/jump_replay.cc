#include <algorithm>
#include <array>
#include <cmath>

#include "base/lists.h"
#include "reference/jumps.h"

namespace assay {
namespace {

template <Real R>
auto& elements_of(std::vector<Array<R>>& results) {
  return std::get<Dense<R>>(results[0]).data;
}

// The first two replays take each side for all elements. Later ones part them, since two jumps can cancel.
template <Real R>
void lean(std::vector<Array<R>>& results, const JumpFeeder& feeder, std::uint64_t replay) {
  constexpr double roundings = 4;
  Random random(Random(replay).bits() + feeder.ordinal);
  std::uint64_t position = 0;
  for (R& x : elements_of<R>(results)) {
    const std::array<std::uint64_t, 5> sides{0, 1, feeder.ordinal, position++, random.bits()};
    x *= 1 + (sides.at(std::min<std::size_t>(replay, sides.size() - 1)) % 2 == 0 ? 1 : -1) * roundings *
                 epsilon(feeder.dtype);
  }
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
