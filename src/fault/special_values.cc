#include "fault/special_values.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/lists.h"
#include "fuzz/degenerate.h"
#include "fuzz/form.h"
#include "fuzz/spoil.h"
#include "fuzz/values.h"
#include "program/input_domains.h"
#include "program/op_case.h"
#include "wide/real.h"

namespace assay {
namespace {

// The middle of the magnitudes of `ordinary_tensor`, and their ends.
constexpr double usual_magnitude = 0.75;
constexpr double least_usual = 0.5;
constexpr double most_usual = 1;

bool is_matrix(const Case& test, const Tensor& input) {
  return factorises(test.program) && input.shape().size() > 1 && input.size() > 0;
}

std::vector<std::complex<double>> elements_of(const Case& test, const Indices& operands) {
  std::vector<std::complex<double>> elements;
  for (const Index k : operands) for_each_element(test.inputs[k], [&](auto x) { elements.emplace_back(x); });
  return elements;
}

void add_spectrum_kinds(const Tensor& matrices, std::vector<SpecialValues>& found) {
  const Tensor spectrum = outputs_of(op_case(op_named("svdvals"), {}, {matrices}).program, {matrices})[0];
  const Index order = spectrum.shape().back();
  Index lost = 0;
  bool has_equal = false;
  double least_value = 1;
  double least_gap = 1;
  for (Index start = 0; start < spectrum.size(); start += order) {
    const double zero = 8 * static_cast<double>(order) * epsilon(matrices.dtype()) * spectrum.at(start).real();
    for (Index i = 0; i < order; ++i) {
      const double value = spectrum.at(start + i).real();
      if (value <= zero) lost = std::max(lost, order - i);
      has_equal |= i > 0 && value > zero && spectrum.at(start + i - 1).real() - value <= zero;
      least_value = std::min(least_value, value / spectrum.at(start).real());
      if (i > 0)
        least_gap = std::min(least_gap, (spectrum.at(start + i - 1).real() - value) / spectrum.at(start).real());
    }
  }
  // The widest class that fails is the one to report.
  for (Index ranks = 1; ranks <= std::min<Index>(lost, 3); ++ranks)
    found.push_back({Values::singular, static_cast<double>(ranks)});
  if (has_equal) found.push_back({Values::equal_spectrum});
  constexpr double close = 1e-3;
  if (least_value < close) found.push_back({Values::nearly_singular});
  if (least_gap < close) found.push_back({Values::close_spectrum});
}

// A matrix is large or small as a whole.
std::vector<double> magnitudes_of(const Case& test, const Indices& operands) {
  std::vector<double> magnitudes;
  for (const Index k : operands) {
    if (is_matrix(test, test.inputs[k])) {
      magnitudes.push_back(largest_magnitude(test.inputs[k]));
      continue;
    }
    for (const std::complex<double> z : elements_of(test, {k}))
      magnitudes.insert(magnitudes.end(), {std::abs(z.real()), std::abs(z.imag())});
  }
  std::erase_if(magnitudes, [](double each) { return each == 0 || !std::isfinite(each); });
  return magnitudes;
}

// By a power of two, which changes no digit.
void scale_towards(Tensor& tensor, double magnitude) {
  const double own = largest_magnitude(tensor);
  if (own == 0 || magnitude == 0) return;
  const auto shift = static_cast<int>(std::lround(std::log2(magnitude) - std::log2(own)));
  change_parts(tensor, [&](double x) { return std::ldexp(x, shift); });
}

// Reflects each column, or each row, in the plane at right angles to `normal`.
void reflect(Tensor& matrices, const std::vector<double>& normal, bool by_rows) {
  const Index length = std::ssize(normal);
  const Index stride = by_rows ? 1 : matrices.shape().back();
  const double square = std::inner_product(normal.begin(), normal.end(), normal.begin(), 0.0);
  for (Index lane = 0; lane * length < matrices.size(); ++lane) {
    const Index start = lane / stride * length * stride + lane % stride;
    std::complex<double> part = 0;
    for (Index i = 0; i < length; ++i) part += 2 * normal[i] / square * matrices.at(start + i * stride);
    for (Index i = 0; i < length; ++i)
      matrices.set(start + i * stride, matrices.at(start + i * stride) - part * normal[i]);
  }
}

// Other entries with the same singular values, and for square matrices the same eigenvalues.
void rotate(Tensor& matrices, Random& random) {
  const auto drawn = [&](Index length) { return mapped(counting(length), [&](Index) { return random.normal(); }); };
  const std::vector<double> left = drawn(matrices.shape().end()[-2]);
  reflect(matrices, left, false);
  reflect(matrices, std::ssize(left) == matrices.shape().back() ? left : drawn(matrices.shape().back()), true);
}

// As `rotate`, without any rounding: it reorders the rows and the columns, and changes their signs.
void reorder(Tensor& matrices, Random& random) {
  const auto drawn = [&](Index length) {
    return mapped(random.permutation(length), [&](Index from) { return std::pair(from, random.sign()); });
  };
  const Index columns = matrices.shape().back();
  const Index rows = matrices.shape().end()[-2];
  const auto left = drawn(rows);
  const auto right = rows == columns ? left : drawn(columns);
  const Tensor old = matrices;
  for (Index i = 0; i < old.size(); ++i) {
    const auto [row, row_sign] = left[i / columns % rows];
    const auto [column, column_sign] = right[i % columns];
    matrices.set(i, row_sign * column_sign * old.at(i - i % (rows * columns) + row * columns + column));
  }
}

bool follow_example(Case& test, Index k, const Condition& condition, const Case& example, Random& random) {
  if (k >= std::ssize(example.inputs) || example.inputs[k].size() == 0) return true;
  const Tensor& own = example.inputs[k];
  Tensor& input = test.inputs[k];
  const double largest = largest_magnitude(own);
  if (largest > largest_finite(input.dtype()) || (largest > 0 && round_to(input.dtype(), largest) == 0)) return false;
  if (is_matrix(test, input) && input.shape() != own.shape()) {
    scale_towards(input, largest);
    return is_magnitude(condition.values);
  }
  for (Index i = 0; i < input.size(); ++i) input.set(i, own.at(i % own.size()));
  if (condition.values <= Values::close_spectrum && is_matrix(test, input)) {
    (condition.jitter > 0 ? rotate : reorder)(input, random);
  } else {
    change_parts(input, [&](double x) {
      const double moved = x * (1 + random.uniform(-condition.jitter, condition.jitter));
      return std::abs(moved) <= largest_finite(input.dtype()) ? moved : x;
    });
  }
  for (Index i = 0; is_hermitian_input(test.program, k) && i < input.size(); ++i) {
    const Index mirror = mirrored(i, input.shape().back());
    if (mirror <= i) input.set(i, mirror == i ? input.at(i).real() : std::conj(input.at(mirror)));
  }
  return true;
}

}  // namespace

std::vector<SpecialValues> special_values_of(const Case& test, const Indices& operands) {
  const std::vector<std::complex<double>> elements = elements_of(test, operands);
  const auto has = [&](double x) { return std::ranges::count(elements, x) > 0; };
  std::vector<SpecialValues> found;
  if (std::ranges::any_of(elements, [](auto z) { return std::isnan(z.real()); })) found.push_back({Values::nan});
  for (const double end : {-infinity, infinity}) {
    if (has(end)) found.push_back({Values::infinite, end});
  }
  const bool is_finite = found.empty();
  for (const Index k : operands) {
    if (is_finite && is_matrix(test, test.inputs[k])) add_spectrum_kinds(test.inputs[k], found);
  }
  const std::vector<double> points = special_points_of(test.program);
  for (const double point : std::set(points.begin(), points.end())) {
    if (has(point)) found.push_back({Values::point, point});
  }
  std::set<std::pair<double, double>> distinct;
  for (const std::complex<double> z : is_finite ? elements : decltype(elements)()) distinct.emplace(z.real(), z.imag());
  if (is_finite && distinct.size() < elements.size()) found.push_back({Values::ties});
  if (const std::vector<double> magnitudes = magnitudes_of(test, operands); !magnitudes.empty()) {
    const auto [smallest, largest] = std::ranges::minmax(magnitudes);
    if (largest > most_usual) found.push_back({Values::large, largest});
    if (smallest < least_usual) found.push_back({Values::small, smallest});
  }
  // These two are drawn at the stored case's scale, and so would hide that it is the scale that matters.
  std::ranges::stable_partition(found, [](const SpecialValues& each) {
    return each.values != Values::nearly_singular && each.values != Values::close_spectrum;
  });
  return found;
}

bool has_values(const Condition& condition, const Case& test, const Indices& operands) {
  if (condition.values == Values::ordinary) return true;
  if (condition.values == Values::negative || condition.values == Values::positive) {
    const double sign = condition.values == Values::negative ? -1 : 1;
    return std::ranges::any_of(elements_of(test, operands), [&](auto z) { return sign * z.real() > 0; });
  }
  return std::ranges::any_of(special_values_of(test, operands), [&](const SpecialValues& own) {
    if (own.values != condition.values) return false;
    if (own.values == Values::large) return own.level >= condition.level;
    return own.values == Values::small ? own.level <= condition.level : own.level == condition.level;
  });
}

double reach_of(double magnitude, double extreme) {
  return (std::log(magnitude) - std::log(usual_magnitude)) / (std::log(extreme) - std::log(usual_magnitude));
}

double magnitude_at(double reach, double extreme) {
  return std::pow(extreme, reach) * std::pow(usual_magnitude, 1 - reach);
}

Case at_reach(Case test, Values values, const Indices& operands, double reach) {
  const auto moved = [&](double size) {
    const bool is_extreme = values == Values::large ? size > most_usual : size < least_usual;
    return is_extreme && size > 0 && std::isfinite(size) ? magnitude_at(reach, size) : size;
  };
  for (const Index k : operands) {
    Tensor& input = test.inputs[k];
    if (is_matrix(test, input)) {
      scale_towards(input, moved(largest_magnitude(input)));
    } else {
      change_parts(input, [&](double x) { return std::copysign(moved(std::abs(x)), x); });
    }
  }
  return test;
}

bool give_values(Case& test, const Indices& operands, const Condition& condition, const Case& example, Random& random) {
  constexpr double share = 0.25;
  const double tied = random.uniform(least_usual, most_usual);
  for (const Index k : operands) {
    Tensor& input = test.inputs[k];
    const Values values = condition.values;
    if (values == Values::negative || values == Values::positive) {
      const double sign = values == Values::negative ? -1 : 1;
      for (Index i = 0; i < input.size(); ++i)
        input.set(i, {std::copysign(input.at(i).real(), sign), input.at(i).imag()});
    } else if (values == Values::nan || values == Values::infinite || values == Values::point) {
      scatter(input, {values == Values::nan ? not_a_number : condition.level}, share, random);
    } else if (values == Values::ties) {
      scatter(input, {tied}, 1, random);
    } else if ((values == Values::singular || values == Values::equal_spectrum) && is_matrix(test, input)) {
      input = degenerate_matrices(input.type(), input_domain(test.program, k), std::lround(condition.level), random);
    } else if (values >= Values::nearly_singular && !follow_example(test, k, condition, example, random)) {
      return false;
    }
  }
  return condition.values >= Values::nearly_singular || has_values(condition, test, operands);
}

}  // namespace assay
