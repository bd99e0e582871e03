#include <bit>

#include "base/error.h"
#include "base/lists.h"
#include "ops/families.h"
#include "ops/formulas.h"
#include "ops/lanewise.h"
#include "ops/rules.h"

namespace assay {
namespace {

Op scan(Op op, std::shared_ptr<const Kernel> kernel) {
  op.attributes = {{"dim", Attribute::integer}};
  op.shape_rule = along_dim_rule;
  op.reference = std::move(kernel);
  op.examples = {{{{6}}, {{"dim", 0}}}, {{{2, 4, 2}}, {{"dim", 1}}}};
  return op;
}

template <class S>
void cumsum(Lane<S>& lane) {
  Sum<S> sum = lane.sum();
  for (Index i = 0; i < lane.in[0].size(); ++i) {
    sum.add(lane.in[0][i]);
    lane.out[0][i] = sum.result();
  }
}

template <class S, class Combine>
void accumulate(Lane<S>& lane, Combine combine) {
  for (Index i = 0; i < lane.in[0].size(); ++i) {
    lane.out[0][i] = i == 0 ? lane.in[0][0] : combine(lane.out[0][i - 1], lane.in[0][i]);
    lane.round(lane.out[0][i]);
  }
}

// `dim` counts in the broadcast shape, which is returned.
Shape paired_shape(Signature& signature) {
  Shape shape = broadcast(signature.operands[0].shape, signature.operands[1].shape);
  normalise_axis(signature, "dim", std::ssize(shape));
  return shape;
}

Cores paired_cores(const Signature& signature) {
  const Index rank = std::max(signature.operands[0].rank(), signature.operands[1].rank());
  const auto axis_of = [&](const TensorType& type) {
    const Index axis = signature.attrs["dim"].integer() - (rank - type.rank());
    return axis < 0 || rank == 0 ? Axes() : Axes{axis};
  };
  const TensorType& result = signature.results[0];
  return {{axis_of(signature.operands[0]), axis_of(signature.operands[1])},
          {result.rank() == rank ? axis_of(result) : Axes()}};
}

void vecdot_rule(Signature& signature) {
  Shape shape = paired_shape(signature);
  if (!shape.empty()) shape.erase(shape.begin() + signature.attrs["dim"].integer());
  signature.results = {{signature.operands[0].dtype, shape}};
}

template <class S>
void vecdot(Lane<S>& lane) {
  const Dense<S>& a = lane.in[0];
  const Dense<S>& b = lane.in[1];
  Sum<S> sum = lane.sum();
  for (Index i = 0; i < (a.size() == 1 ? b.size() : a.size()); ++i)
    sum.add_product(conj(a[i % a.size()]), b[i % b.size()]);
  lane.out[0][0] = sum.result();
}

void cross_rule(Signature& signature) {
  signature.results = {{signature.operands[0].dtype, paired_shape(signature)}};
  for (const TensorType& type : signature.operands) {
    if (type.rank() == 0 || type.rank() != signature.results[0].rank() ||
        type.shape[signature.attrs["dim"].integer()] != 3) {
      throw InputError("needs operands of one rank, with 3 elements along the axis");
    }
  }
}

template <class S>
void cross(Lane<S>& lane) {
  for (Index i = 0; i < 3; ++i) {
    Sum<S> sum = lane.sum();
    sum.add_product(lane.in[0][(i + 1) % 3], lane.in[1][(i + 2) % 3]);
    sum.add_product(-lane.in[0][(i + 2) % 3], lane.in[1][(i + 1) % 3]);
    lane.out[0][i] = sum.result();
  }
}

void vander_rule(Signature& signature) {
  const TensorType& x = signature.operands[0];
  const Shape shape = x.rank() == 0 ? Shape{1} : x.shape;
  if (signature.attrs["N"].is_null()) signature.attrs.set("N", shape.back());
  if (signature.attrs["N"].integer() < 2) throw InputError("needs 2 columns or more");
  signature.results = {{x.dtype, joined(shape, {signature.attrs["N"].integer()})}};
}

template <class S>
void vander(Lane<S>& lane) {
  Dense<S>& powers = lane.out[0];
  for (Index k = 0; k < powers.size(); ++k) {
    powers[k] = k == 0 ? S(1) : powers[k - 1] * lane.in[0][0];
    lane.round(powers[k]);
  }
}

void fourier_rule(Signature& signature) {
  TensorType result = signature.operands[0];
  if (result.rank() == 0) throw InputError("needs an axis");
  Index& length = result.shape[normalise_axis(signature, "dim", result.rank())];
  if (!signature.attrs["n"].is_null()) length = signature.attrs["n"].integer();
  if (length < 1) throw InputError("needs one point or more");
  signature.attrs.set("n", length);
  if (signature.attrs["norm"].is_null()) signature.attrs.set("norm", "backward");
  result.dtype = complex_dtype(result.dtype);
  signature.results = {result};
}

// Cooley and Tukey's recursion on every `stride`-th element of `x` from `first` on, by the smallest prime factor.
template <class S>
std::vector<S> fast_transform(const std::vector<S>& x, const std::vector<S>& roots, Index first, Index stride) {
  const Index n = std::ssize(x) / stride;
  if (n == 1) return {x[first]};
  Index factor = 2;
  while (n % factor != 0) ++factor;
  std::vector<S> result(n);
  for (Index j = 0; j < factor; ++j) {
    const std::vector<S> part = fast_transform(x, roots, first + j * stride, stride * factor);
    for (Index k = 0; k < n; ++k) result[k] += part[k % (n / factor)] * roots[j * k % n * stride];
  }
  return result;
}

// exp(i·π·turns/n).
template <class S>
S half_turns(Index turns, Index n) {
  return exp(S(0, pi<RealOf<S>>() * static_cast<double>(turns) / static_cast<double>(n)));
}

template <class S>
std::vector<S> roots_of_unity(Index n, Index sign) {
  return mapped(counting(n), [&](Index k) { return half_turns<S>(2 * sign * k, n); });
}

bool has_large_factor(Index n) {
  constexpr Index largest_small = 32;
  for (Index factor = 2; factor <= largest_small; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n > 1;
}

// Bluestein's method, which turns a transform of any length into a convolution whose length is a power of two.
template <class S>
std::vector<S> chirp_transform(const std::vector<S>& x, Index sign) {
  const Index n = std::ssize(x);
  const auto length = static_cast<Index>(std::bit_ceil(2 * x.size()));
  std::vector<S> chirp = mapped(counting(n), [&](Index k) { return half_turns<S>(sign * (k * k % (2 * n)), n); });
  std::vector<S> signal(length);
  std::vector<S> filter(length);
  for (Index k = 0; k < n; ++k) {
    signal[k] = x[k] * chirp[k];
    filter[k] = filter[(length - k) % length] = conj(chirp[k]);
  }
  const std::vector<S> roots = roots_of_unity<S>(length, 1);
  signal = fast_transform(signal, roots, 0, 1);
  std::ranges::transform(signal, fast_transform(filter, roots, 0, 1), signal.begin(), std::multiplies());
  // Two transforms reverse the order.
  signal = fast_transform(signal, roots, 0, 1);
  for (Index k = 0; k < n; ++k)
    chirp[k] = chirp[k] * signal[(length - k) % length] / RealOf<S>(static_cast<double>(length));
  return chirp;
}

template <bool Inverse, class S>
void fourier(Lane<S>& lane) {
  if constexpr (!Real<S>) {
    using R = RealOf<S>;
    const Index n = lane.out[0].size();
    const std::string& norm = lane.attrs["norm"].text();
    const R count = static_cast<double>(n);
    const R divisor = norm == "ortho" ? sqrt(count) : R((norm == "backward") == Inverse ? count : R(1));
    constexpr Index sign = Inverse ? 1 : -1;
    constexpr Index longest_plain_sum = 64;
    if constexpr (FastScalar<S>) {
      if (n > longest_plain_sum) {
        std::vector<S>& x = lane.in[0].data;
        x.resize(n);
        lane.out[0].data =
            has_large_factor(n) ? chirp_transform(x, sign) : fast_transform(x, roots_of_unity<S>(n, sign), 0, 1);
        for (S& y : lane.out[0].data) y = y / divisor;
        return;
      }
    }
    const std::vector<S> roots = roots_of_unity<S>(n, sign);
    for (Index k = 0; k < n; ++k) {
      Sum<S> sum = lane.sum();
      for (Index j = 0; j < std::min(n, lane.in[0].size()); ++j) sum.add_product(lane.in[0][j], roots[j * k % n]);
      lane.out[0][k] = sum.result() / divisor;
    }
  }
}

Op transform(std::string name, std::shared_ptr<const Kernel> kernel) {
  return {.name = std::move(name),
          .attributes = {{"n", Attribute::integer, Attr()},
                         {"dim", Attribute::integer, -1},
                         {"norm", Attribute::choice, Attr(), {"backward", "forward", "ortho"}}},
          .shape_rule = fourier_rule,
          // A fast transform's error is relative to the whole vector.
          .rounding = Rounding::backward,
          .textbook = {.is_linear = true},
          .cost =
              [](const Signature& signature) {
                return 4 * static_cast<double>(element_count(signature.results[0].shape)) *
                       signature.attrs["n"].number();
              },
          .reference = std::move(kernel),
          .examples = {{{{8}}}, {{{5, 2}}, {{"dim", 0}, {"n", 6}, {"norm", "ortho"}}}}};
}

}  // namespace

std::vector<Op> sequence_ops() {
  const Attribute last_axis{"dim", Attribute::integer, -1};
  return {
      scan({.name = "cumsum", .on_whole = OnWhole::keeps}, lanewise(along_dim, [](auto& lane) { cumsum(lane); })),
      scan({.name = "cumprod", .on_whole = OnWhole::keeps, .textbook = {.use_of_result = Textbook::divides}},
           lanewise(along_dim, [](auto& lane) { accumulate(lane, std::multiplies()); })),
      scan({.name = "logcumsumexp", .has_free_branch = true, .textbook = {.use_of_result = Textbook::subtracts}},
           lanewise(along_dim, []<class S>(Lane<S>& lane) { accumulate(lane, log_add_exp<S>); })),
      {.name = "vecdot",
       .on_whole = OnWhole::keeps,
       .fewest_operands = 2,
       .most_operands = 2,
       .attributes = {last_axis},
       .shape_rule = vecdot_rule,
       .reference = lanewise(paired_cores, [](auto& lane) { vecdot(lane); }),
       .examples = {{{{5}, {5}}}, {{{3, 2}, {3, 1}}, {{"dim", 0}}}}},
      {.name = "cross",
       .fewest_operands = 2,
       .most_operands = 2,
       .attributes = {last_axis},
       .shape_rule = cross_rule,
       .reference = lanewise(paired_cores, [](auto& lane) { cross(lane); }),
       .examples = {{{{2, 3}, {2, 3}}}, {{{3, 2}, {3, 1}}, {{"dim", 0}}}}},
      {.name = "vander",
       .attributes = {{"N", Attribute::integer, Attr()}},
       .shape_rule = vander_rule,
       .special_points = {0},
       .textbook = {.use_of_result = Textbook::divides},
       .reference =
           lanewise([](const Signature& signature) { return Cores{{{}}, {last_axes(signature.results[0], 1)}}; },
                    [](auto& lane) { vander(lane); }),
       .examples = {{{{4}}}, {{{3}}, {{"N", 5}}}}},
      transform("fft", lanewise(along_dim, [](auto& lane) { fourier<false>(lane); })),
      transform("ifft", lanewise(along_dim, [](auto& lane) { fourier<true>(lane); })),
  };
}

}  // namespace assay
