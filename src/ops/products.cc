#include "ops/products.h"

#include <numbers>

#include "wide/fast_algebra.h"

namespace assay {
namespace {

using openblas::Adjoint;

// A sum errs in proportion to its terms, and also to its total, towards which the partial sums drift.
template <class P>
Dense<P> noisy_product(const Dense<P>& a, const Dense<P>& b, Adjoint adjoint, Perturbation& perturbation, Dtype dtype) {
  if (perturbation.kind() != Perturbation::spread) return openblas::product(a, b, adjoint);
  const double noise = accumulation_noise(dtype, adjoint == Adjoint::left ? a.rows() : a.columns());
  const bool is_left = a.size() <= b.size();
  Dense<P> smaller = is_left ? a : b;
  perturbation.jitter_parts(parts_of(smaller), noise);
  Dense<P> result = openblas::product(is_left ? smaller : a, is_left ? b : smaller, adjoint);
  perturbation.jitter_parts(parts_of(result), std::numbers::sqrt2 * noise);
  return result;
}

// What `Sum` does under the other perturbations. The lengths of a row and a column bound the sizes of their terms.
template <class P>
void disturb_sums(const Dense<P>& a, const Dense<P>& b, Dense<P>& result, Perturbation& perturbation, Dtype dtype) {
  std::vector<Extended> rows(a.rows());
  std::vector<Extended> columns(b.columns());
  const auto square = [](const P& x) { return isfinite(x) ? std::norm(to_extended(x)) : 0; };
  for (Index i = 0; i < a.rows(); ++i) {
    Extended total = 0;
    for (const P& x : std::span(a.data).subspan(i * a.columns(), a.columns())) total += square(x);
    rows[i] = total;
  }
  const Index width = b.columns();
  for (Index start = 0; start < b.size(); start += width) {
    for (Index j = 0; j < width; ++j) columns[j] += square(b[start + j]);
  }
  for (auto* lengths : {&rows, &columns}) {
    for (Extended& length : *lengths) length = std::sqrt(length);
  }
  // Equal terms round the same way at each step, by up to half an epsilon of the partial sum. As in `Sum`, an error
  // that can really occur needs only part of the margin.
  const double drift = 0.3 * accumulator_epsilon(dtype) * static_cast<double>(a.columns()) / 4;
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index j = 0; j < result.columns(); ++j) {
      P& sum = result(i, j);
      const auto terms = static_cast<double>(rows[i] * columns[j]);
      perturbation.snap_to_zero(sum, terms * accumulator_epsilon(dtype));
      if (perturbation.kind() == Perturbation::range && terms > largest_finite(accumulator_dtype(dtype)))
        sum += P(infinity);
      if (perturbation.kind() != Perturbation::textbook || terms == 0 || !isfinite(sum)) continue;
      const double alignment = abs_squared(sum / terms);
      sum = sum * (1 + drift * alignment * perturbation.random().sign());
      perturbation.jitter(sum, epsilon(dtype) / 2);
    }
  }
}

}  // namespace

template <FastScalar S>
Dense<S> disturbed_product(const Lane<S>& lane, const Dense<S>& a, const Dense<S>& b) {
  using P = PlainOf<S>;
  Perturbation& perturbation = lane.perturbation;
  const Dtype dtype = lane.signature.operands[0].dtype;
  const auto multiply = [&perturbation, dtype](const Dense<P>& left, const Dense<P>& right, Adjoint adjoint) {
    return noisy_product(left, right, adjoint, perturbation, dtype);
  };
  Dense<S> result = product_by<S>(multiply, a, b);
  if constexpr (!TapedScalar<S>) {
    const Perturbation::Kind kind = perturbation.kind();
    if (kind == Perturbation::textbook || kind == Perturbation::range || kind == Perturbation::snap)
      disturb_sums(a, b, result, perturbation, dtype);
  }
  return result;
}

template Dense<double> disturbed_product(const Lane<double>&, const Dense<double>&, const Dense<double>&);
template Dense<Complex<double>> disturbed_product(const Lane<Complex<double>>&, const Dense<Complex<double>>&,
                                                  const Dense<Complex<double>>&);
template Dense<Taped> disturbed_product(const Lane<Taped>&, const Dense<Taped>&, const Dense<Taped>&);
template Dense<Complex<Taped>> disturbed_product(const Lane<Complex<Taped>>&, const Dense<Complex<Taped>>&,
                                                 const Dense<Complex<Taped>>&);

void transpose_product(AnyLane any, const std::vector<bool>& varies) {
  std::visit(
      [&]<class S>(Lane<S>* lane) {
        if constexpr (std::same_as<RealOf<S>, double>) {
          Dense<S>& a = lane->in[0];
          Dense<S>& b = lane->in[1];
          Dense<S>& cotangent = lane->out[0];
          make_row(a);
          cotangent.shape = {a.rows(), b.columns()};
          const Dtype dtype = lane->signature.operands[0].dtype;
          Dense<S> by_a =
              varies[0] ? noisy_product(cotangent, b, Adjoint::right, lane->perturbation, dtype) : Dense<S>();
          b = {};
          if (varies[1]) b = noisy_product(a, cotangent, Adjoint::left, lane->perturbation, dtype);
          a = std::move(by_a);
        }
      },
      any);
}

}  // namespace assay
