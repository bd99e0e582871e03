#include <utility>

#include "ops/families.h"
#include "ops/lanewise.h"
#include "ops/rules.h"

namespace assay {
namespace {

// Shifts the lane so that its largest element is zero, puts the exponentials in the result, and returns their sum.
template <Real R>
R exponentiate(Lane<R>& lane) {
  R peak = -infinity;
  // The shift cancels, so equal elements are no tie.
  for (const R& x : lane.in[0].data) peak = x == peak ? peak : larger(peak, x);
  // A derivative rule takes the shift for a constant, so the largest element's two terms must cancel.
  if (lane.perturbation.kind() == Perturbation::textbook) {
    // A step that is long for these operands would overflow.
    if (const R offset = lane.perturbation.offset(peak); abs(offset) < 1) peak -= offset;
  }
  Sum<R> sum = lane.sum();
  for (Index i = 0; i < lane.in[0].size(); ++i) {
    lane.in[0][i] -= peak;
    sum.add(lane.out[0][i] = exp(lane.in[0][i]));
  }
  return sum.result();
}

template <Real R>
void softmax(Lane<R>& lane) {
  Dense<R> offsets = lane.perturbation.kind() == Perturbation::textbook ? lane.in[0] : Dense<R>();
  Extended peak = -infinity;
  for (R& x : offsets.data) peak = std::max(peak, to_extended(std::exchange(x, lane.perturbation.offset(x))));
  const R total = exponentiate(lane);
  for (R& y : lane.out[0].data) y /= total;
  if (lane.perturbation.kind() != Perturbation::textbook) return;
  // The derivative rule subtracts the mean of what flows through the row, and that mean is rounded.
  R mean{};
  for (Index i = 0; i < offsets.size(); ++i)
    mean += offsets[i] * from_extended<R>(lane.perturbation.remember(to_extended(lane.out[0][i])));
  const R slip = lane.perturbation.slip(mean, {0, epsilon(lane.signature.results[0].dtype) / 2, 0, 0});
  // A fused rule makes the probabilities again from the row's rounded logsumexp, which scales them all alike.
  const Extended log_total = std::log(to_extended(total));
  const Extended lost = accumulator_epsilon(lane.signature.results[0].dtype) * std::abs(peak + log_total) / 2;
  const R scale = 1 + lane.perturbation.slip(R(), {std::min(lost, log_total), 0, 0, 0});
  for (R& y : lane.out[0].data) y = y * scale + slip * from_extended<R>(lane.perturbation.remember(to_extended(y)));
}

template <Real R>
void log_softmax(Lane<R>& lane) {
  const R log_total = log(exponentiate(lane));
  R slips{};
  // The derivative rule makes the probabilities again, as the rounded exponentials of the rounded results.
  for (Index i = 0; lane.perturbation.kind() == Perturbation::textbook && i < lane.in[0].size(); ++i) {
    const Extended y = to_extended(lane.in[0][i] - log_total);
    const Extended loss = std::exp(y) * std::min<Extended>((1 - y) * epsilon(lane.signature.results[0].dtype) / 2, 1);
    slips += lane.perturbation.slip(lane.perturbation.offset(lane.in[0][i]), {0, loss, loss, loss});
  }
  for (Index i = 0; i < lane.in[0].size(); ++i) lane.out[0][i] = lane.in[0][i] - log_total - slips;
}

// `slip` is an error in the mean square.
template <Real R>
void rms_norm(Lane<R>& lane, const R& slip = {}) {
  const Dense<R>& x = lane.in[0];
  Sum<R> squares = lane.sum();
  for (const R& each : x.data) squares.add_product(each, each);
  const R scale = 1 / sqrt(squares.result() / static_cast<double>(x.size()) + slip + lane.attrs["eps"].number());
  for (Index i = 0; i < x.size(); ++i) {
    R& y = lane.out[0][i] = x[i] * scale;
    if (lane.in.size() > 1) y *= lane.in[1][i];
    if (lane.in.size() < 3) continue;
    // The product can overflow where the bias would bring it back.
    if (lane.perturbation.kind() == Perturbation::range)
      lane.perturbation.round(y, accumulator_dtype(lane.signature.results[0].dtype));
    y += lane.in[2][i];
  }
}

template <Real R>
void layer_norm(Lane<R>& lane) {
  Sum<R> sum = lane.sum();
  for (const R& x : lane.in[0].data) sum.add(x);
  const R mean = sum.result() / static_cast<double>(lane.in[0].size());
  for (R& x : lane.in[0].data) x -= mean;
  if (lane.perturbation.kind() != Perturbation::textbook) return rms_norm(lane);
  // The derivative rule subtracts a rounded mean, so the gradient's elements no longer add up to zero.
  const Extended loss = accumulator_epsilon(lane.signature.results[0].dtype) * std::abs(to_extended(mean));
  rms_norm(lane, lane.perturbation.slip(lane.perturbation.offset(mean), {0, loss, 0, 0}));
}

void trailing_shape_rule(Signature& signature) {
  const TensorType& x = signature.operands[0];
  const Shape trailing = signature.attrs["normalized_shape"].integers();
  if (trailing.empty() || pick(x.shape, last_axes(x, std::ssize(trailing))) != trailing) {
    throw InputError("shape {} does not end in normalized_shape {}", describe(x.shape), describe(trailing));
  }
  for (std::size_t k = 1; k < signature.operands.size(); ++k) {
    if (signature.operands[k].shape != trailing)
      throw InputError("operand {} must have shape {}", k, describe(trailing));
  }
  if (signature.attrs["eps"].is_null()) signature.attrs.set("eps", accumulator_epsilon(x.dtype));
  signature.results = {x};
}

Cores trailing_axes(const Signature& signature) {
  Cores cores = whole_tensors(signature);
  cores.operands[0] = cores.results[0] =
      last_axes(signature.operands[0], std::ssize(signature.attrs["normalized_shape"].integers()));
  return cores;
}

Op along_axis(std::string name, bool gives_weights, std::shared_ptr<const Kernel> kernel) {
  return {.name = std::move(name),
          .attributes = {{"dim", Attribute::integer, -1}},
          .accepts = Accepts::real,
          .shape_rule = along_dim_rule,
          .gives_weights = gives_weights,
          .reference = std::move(kernel),
          .examples = {{{{2, 19}}}, {{{3, 2, 2}}, {{"dim", 0}}}}};
}

}  // namespace

std::vector<Op> normalisation_ops() {
  const Attribute normalized_shape{"normalized_shape", Attribute::integers};
  const Attrs last_five{{"normalized_shape", 5}};
  return {
      along_axis("softmax", /*gives_weights=*/true, real_lanewise(along_dim, [](auto& lane) { softmax(lane); })),
      along_axis("log_softmax", /*gives_weights=*/false,
                 real_lanewise(along_dim, [](auto& lane) { log_softmax(lane); })),
      {.name = "layer_norm",
       .most_operands = 3,
       .attributes = {normalized_shape, {"eps", Attribute::number, 1e-5}},
       .accepts = Accepts::real,
       .shape_rule = trailing_shape_rule,
       .textbook = {.power = 3},
       .reference = real_lanewise(trailing_axes, [](auto& lane) { layer_norm(lane); }),
       .examples = {{{{3, 5}}, last_five}, {{{3, 5}, {5}, {5}}, last_five}}},
      {.name = "rms_norm",
       .most_operands = 2,
       .attributes = {normalized_shape, {"eps", Attribute::number, Attr()}},
       .accepts = Accepts::real,
       .shape_rule = trailing_shape_rule,
       .textbook = {.power = 3},
       .reference = real_lanewise(trailing_axes, [](auto& lane) { rms_norm(lane); }),
       .examples = {{{{3, 5}}, last_five}, {{{3, 5}, {5}}, last_five}}},
  };
}

}  // namespace assay
