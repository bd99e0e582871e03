#include "judge/scale.h"

#include <numbers>
#include <numeric>

#include "base/parallel.h"
#include "judge/allowance.h"

namespace assay {
namespace {

// Sums over the finite elements of a tensor, with t for the truth and d for the difference from it.
struct Projection {
  double squares = 0;     // Of t².
  double sizes = 0;       // Of |t|.
  double along = 0;       // Of d·t.
  double most_along = 0;  // Of |d·t|.

  Projection operator+(const Projection& other) const {
    return {squares + other.squares, sizes + other.sizes, along + other.along, most_along + other.most_along};
  }
};

// `read` fills a block with the numbers that start at an element.
template <class Read>
Projection projection_on(std::span<const double> truth, Read read) {
  std::vector<Projection> blocks((truth.size() + usual_block - 1) / usual_block);
  for_each_block(std::ssize(truth), usual_block, [&](Index begin, Index end) {
    std::vector<double> numbers(end - begin);
    read(begin, numbers);
    Projection sums;
    for (Index i = begin; i < end; ++i) {
      const double along = (numbers[i - begin] - truth[i]) * truth[i];
      if (std::isfinite(along))
        sums = sums + Projection{truth[i] * truth[i], std::abs(truth[i]), along, std::abs(along)};
    }
    blocks[begin / usual_block] = sums;
  });
  return std::accumulate(blocks.begin(), blocks.end(), Projection());
}

// The root mean square, over some replays, of one of the sums as a share of the truth.
double replayed_share(const FastAnswer& answer, std::size_t slot, double Projection::* sum, Perturbation::Kind kind,
                      int replays, double gain = 1) {
  double total = 0;
  for (int number = 0; number < replays; ++number) {
    const Arrays<double> moved = answer.replayed(kind, number, gain);
    const Projection found = projection_on(parts_of(answer.truth()[slot]), [&](Index first, std::span<double> into) {
      std::ranges::copy(parts_of(moved[slot]).subspan(first, into.size()), into.begin());
    });
    total += found.squares > 0 ? std::pow(found.*sum / found.squares / gain, 2) : 1;
  }
  return std::sqrt(total / replays);
}

// What rounding can do to the scale. The errors of formulas may all have one sign, as where small terms are absorbed.
// They are measured with a disturbance too faint to cross a kink, and the crossings by their own effect on the scale.
double scale_limit(const FastAnswer& answer, std::size_t slot, const Allowance& allowance) {
  constexpr double faint = 0x1p-20;
  const double of_formulas = replayed_share(answer, slot, &Projection::most_along, Perturbation::spread, 4, faint) +
                             replayed_share(answer, slot, &Projection::most_along, Perturbation::textbook, 4) +
                             replayed_share(answer, slot, &Projection::most_along, Perturbation::range, 1);
  const double of_crossings = replayed_share(answer, slot, &Projection::along, Perturbation::spread, 16);
  return of_formulas + static_cast<double>(allowance.together(1)) * of_crossings;
}

}  // namespace

std::optional<MarkedElement> wrong_scale(const FastAnswer& answer, const std::vector<const Tensor*>& got) {
  // With fewer elements, one crossing that no replay has met can change the scale.
  constexpr Index fewest_elements = 1024;
  const Problem& problem = answer.problem();
  const Dtype coarsest = coarsest_dtype(problem.test().program);
  const int order = derivative_order(answer.check());
  if (!is_half(coarsest) || order > 1 || problem.is_single_op() || problem.factorises()) return std::nullopt;
  const Allowance allowance(coarsest, order);
  const auto least = static_cast<double>(allowance.together(1) * allowance.epsilon() * std::numbers::inv_sqrt3);
  for (std::size_t slot = 0; slot < got.size(); ++slot) {
    const Dtype dtype = answer.slots()[slot].type.dtype;
    if (!is_floating(dtype) || is_complex(dtype) || is_complex(got[slot]->dtype())) continue;
    if (got[slot]->size() < fewest_elements) continue;
    const std::span<const double> truth = parts_of(answer.truth()[slot]);
    const Projection found =
        projection_on(truth, [&](Index first, std::span<double> into) { got[slot]->read(first, into); });
    const double off =
        (std::abs(found.along) - absolute_allowance(dtype, coarsest, order) * found.sizes) / found.squares;
    if (!(off > least)) continue;
    const double limit = std::max(least, scale_limit(answer, slot, allowance));
    if (!(off > limit)) continue;
    const auto part_along = [&](Index i) {
      const double part = (got[slot]->at(i).real() - truth[i]) * truth[i] / found.along;
      return std::isfinite(part) ? part : 0;
    };
    const Index shown = std::ranges::max(counting(std::ssize(truth)), {}, part_along);
    return MarkedElement{answer.starts()[slot] + shown,
                         {Grade::wrong, truth[shown], std::abs(got[slot]->at(shown).real() - truth[shown]),
                          limit * std::abs(truth[shown]), Reason::wrong_scale}};
  }
  return std::nullopt;
}

}  // namespace assay
