#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "oracle/sweep.h"

namespace assay {
namespace {

using Number = std::complex<double>;

// The steps are finest where functions switch formula and where exponentials leave the range.
std::vector<double> magnitudes_of(Dtype dtype, Random& random) {
  const double top = std::log2(largest_finite(dtype)) - (is_complex(dtype) ? 1 : 0);
  std::vector<double> magnitudes;
  double exponent = std::log2(smallest_normal(dtype) * epsilon(dtype));
  while (exponent < top) {
    const double step = exponent >= -2 && exponent < 10 ? 1.0 / 64 : std::abs(exponent) < 64 ? 0.5 : 4;
    magnitudes.push_back(std::exp2(random.uniform(exponent, std::min(exponent + step, top))));
    exponent += step;
  }
  return magnitudes;
}

std::vector<double> real_ladder(const Op& op, Dtype dtype, Random& random) {
  std::vector<double> values;
  for (const double magnitude : magnitudes_of(dtype, random)) values.insert(values.end(), {magnitude, -magnitude});
  for (int halves = -16; halves <= 16; ++halves) values.push_back(halves / 2.0);
  for (const double point : op.special_points) {
    values.push_back(point);
    for (const double power : {1.0, 0.75, 0.5, 0.25}) {
      const double distance = std::pow(epsilon(dtype), power) * std::max(std::abs(point), 1.0);
      values.insert(values.end(), {point - distance, point + distance});
    }
  }
  // Libraries share no convention for complex infinities.
  constexpr double endless = std::numeric_limits<double>::infinity();
  if (!is_complex(dtype)) values.insert(values.end(), {endless, -endless, std::nan("")});
  return values;
}

std::vector<Number> ladder_of(const Op& op, Dtype dtype, Random& random) {
  const std::vector<double> reals = real_ladder(op, dtype, random);
  std::vector<Number> values(reals.begin(), reals.end());
  for (std::size_t i = 0; is_complex(dtype) && i < reals.size(); ++i) {
    const double x = reals[i];
    const double other = random.uniform(-2, 2);
    values.insert(values.end(), {{x, other}, {other, x}, {x, x * other / 2}});
  }
  return values;
}

// Writes the ladder into all operands at once, then into each alone, and then into all in a random order for each.
void climb(std::vector<Tensor>& inputs, const std::vector<Number>& ladder, Random& random) {
  const Index length = std::ssize(ladder);
  for (Index k = 0; k < std::ssize(inputs); ++k) {
    if (!is_floating(inputs[k].dtype())) continue;
    const Indices shuffled = random.permutation(length);
    for (Index i = 0; i < length; ++i) {
      inputs[k].set(i, ladder[i]);
      if (inputs.size() == 1) continue;
      inputs[k].set((k + 1) * length + i, ladder[i]);
      inputs[k].set(inputs[k].size() - length + i, ladder[shuffled[i]]);
    }
  }
}

struct Extreme {
  const char* name;
  // Gives an element from an ordinary one and its position.
  std::function<Number(Number, Index)> change;
};

std::vector<Extreme> extremes_for(const Op& op, Dtype dtype) {
  // Squares leave the range at this scale.
  const double scale = std::exp2(std::round(0.6 * std::log2(largest_finite(dtype))));
  const double overflowing = std::exp2(std::ceil(std::log2(2 * std::log(largest_finite(dtype)))));
  const double offset = 1 / std::sqrt(epsilon(dtype));
  std::vector<Extreme> extremes{{"huge", [=](Number x, Index) { return x * scale; }},
                                {"tiny", [=](Number x, Index) { return x / scale; }},
                                {"beyond-exp", [=](Number x, Index) { return x * overflowing; }}};
  // The others would make a matrix singular, and LAPACK promises nothing for NaN.
  if (op.rounding == Rounding::backward) return extremes;
  extremes.push_back({"close", [=](Number x, Index) { return x + offset; }});
  extremes.push_back({"tied", [](Number x, Index i) { return i % 3 == 2 ? 0 : std::round(x.real()); }});
  if (!is_complex(dtype)) extremes.push_back({"nan", [](Number x, Index i) { return i == 1 ? std::nan("") : x; }});
  return extremes;
}

}  // namespace

std::vector<Case> OpSweep::ladders() const {
  if (!broadcasts_freely(*op_) || !is_floating(dtype_)) return {};
  Random random(seed_, "ladder");
  const std::vector<Number> ladder = ladder_of(*op_, dtype_, random);
  std::vector<Case> cases;
  for (Example example : examples()) {
    const Index operands = std::ssize(example.shapes);
    std::ranges::fill(example.shapes, Shape{std::ssize(ladder) * (operands == 1 ? 1 : operands + 2)});
    std::vector<Tensor> inputs = ordinary_inputs(example);
    climb(inputs, ladder, random);
    cases.push_back(case_of(example.attrs, std::move(inputs), "ladder"));
  }
  return cases;
}

std::vector<Case> OpSweep::extremes() const {
  if (broadcasts_freely(*op_) || !is_floating(dtype_)) return {};
  std::vector<Case> cases;
  for (const Example& example : examples()) {
    for (const Extreme& extreme : extremes_for(*op_, dtype_)) {
      std::vector<Tensor> inputs = ordinary_inputs(example);
      for (Tensor& input : inputs) {
        for (Index i = 0; is_floating(input.dtype()) && i < input.size(); ++i)
          input.set(i, extreme.change(input.at(i), i));
      }
      cases.push_back(case_of(example.attrs, std::move(inputs), extreme.name));
    }
  }
  return cases;
}

}  // namespace assay
