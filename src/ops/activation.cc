#include "ops/composite.h"
#include "ops/elementwise.h"
#include "ops/families.h"
#include "ops/formulas.h"
#include "ops/rules.h"
#include "ops/textbook.h"

namespace assay {
namespace {

template <Real R>
R softplus(const R& x) {
  return log_add_exp(x, R(0));
}

template <Real R>
R leaky(const R& x, const R& slope) {
  return x > 0 ? x : slope * x;
}

template <Real R>
R exponential_linear(const R& x, const R& alpha) {
  return x > 0 ? x : alpha * expm1(x);
}

// PyTorch documents both constants to 32 digits, which takes two doubles each.
template <Real R>
R selu(const R& x) {
  const R alpha = R(1673263242354377.0) / 1e15 + R(2848170429916717.0) / 1e15 / 1e16;
  const R scale = R(1050700987355480.0) / 1e15 + R(4934193349852946.0) / 1e15 / 1e16;
  return scale * exponential_linear(x, alpha);
}

template <Real R>
R gelu(const R& x, bool approximate) {
  if (!approximate) return x * normal_cdf(x);
  return x * logistic(R(2 * sqrt(2 / pi<R>()) * (x + x * x * x * 44715 / 1e6)));
}

Terms hardswish_by_clamp(const Terms& in, const Attrs& /*attrs*/) {
  return {in[0] * ((in[0] + 3).apply("clamp", {{"min", 0}, {"max", 6}}) / 6)};
}

std::vector<Shape> channel_alignment(const Signature& signature) {
  const TensorType& x = signature.operands[0];
  Shape weight(x.rank(), 1);
  if (x.rank() > 1) weight[1] = element_count(signature.operands[1].shape);
  return {x.shape, weight};
}

void prelu_rule(Signature& signature) {
  const TensorType& x = signature.operands[0];
  const TensorType& weight = signature.operands[1];
  const Index channels = x.rank() > 1 ? x.shape[1] : 1;
  if (weight.rank() > 1 || (element_count(weight.shape) != 1 && element_count(weight.shape) != channels)) {
    throw InputError("the weight must have 1 or {} elements, not shape {}", channels, describe(weight.shape));
  }
  signature.results = {x};
}

std::vector<Op> smooth_activations() {
  return {
      unary({.name = "sigmoid", .aliases = {"expit"}, .special_points = {0}, .textbook = textbook::sigmoid},
            [](const auto& x) { return logistic(x); }),
      real_unary({.name = "logsigmoid", .special_points = {0}, .textbook = textbook::logsigmoid},
                 []<class R>(const R& x) { return -softplus<R>(-x); }),
      real_unary({.name = "silu", .special_points = {0}, .textbook = textbook::silu},
                 [](const auto& x) { return x * logistic(x); }),
      real_unary({.name = "mish", .special_points = {0}, .textbook = textbook::mish},
                 [](const auto& x) { return x * tanh(softplus(x)); }),
      real_unary(
          {.name = "softplus",
           .attributes = {{"beta", Attribute::number, 1}, {"threshold", Attribute::number, 20}},
           .special_points = {0, 20},
           .textbook = textbook::softplus,
           .examples = {{}, {.attrs = {{"beta", 3}, {"threshold", 2}}}, {.attrs = {{"threshold", infinity}}}}},
          []<class R>(const R& x, const Parameters& p) { return x * p[0] > p[1] ? x : softplus<R>(x * p[0]) / p[0]; }),
      real_unary({.name = "gelu",
                  .attributes = {{"approximate", Attribute::choice, "none", {"none", "tanh"}}},
                  .special_points = {0},
                  .textbook = textbook::gelu,
                  .examples = {{}, {.attrs = {{"approximate", "tanh"}}}}},
                 [](const auto& x, const Parameters& p) { return gelu(x, p[0] != 0); }),
      unary({.name = "softsign", .special_points = {0}, .textbook = textbook::softsign},
            [](const auto& x) { return x / (1 + abs(x)); }),
      unary({.name = "tanhshrink", .special_points = {0}, .textbook = textbook::tanhshrink},
            [](const auto& x) { return x - tanh(x); }),
      real_unary({.name = "elu",
                  .attributes = {{"alpha", Attribute::number, 1}},
                  .special_points = {0},
                  .textbook = textbook::elu},
                 []<class R>(const R& x, const Parameters& p) { return exponential_linear<R>(x, p[0]); }),
      real_unary({.name = "celu",
                  .attributes = {{"alpha", Attribute::number, 1}},
                  .special_points = {0},
                  .textbook = textbook::elu,
                  .examples = {{.attrs = {{"alpha", 0.5}}}}},
                 [](const auto& x, const Parameters& p) { return x > 0 ? x : p[0] * expm1(x / p[0]); }),
      real_unary({.name = "selu", .special_points = {0}, .textbook = textbook::elu},
                 [](const auto& x) { return selu(x); }),
  };
}

std::vector<Op> piecewise_linear_activations() {
  const Attribute lambd{"lambd", Attribute::number, 0.5};
  return {
      real_unary({.name = "relu", .special_points = {0}, .rounding = Rounding::none},
                 []<class R>(const R& x) { return larger<R>(x, 0); }),
      real_unary({.name = "relu6", .special_points = {0, 6}, .rounding = Rounding::none},
                 []<class R>(const R& x) { return clamped<R>(x, 0, 6); }),
      real_unary(
          {.name = "leaky_relu", .attributes = {{"negative_slope", Attribute::number, 0.01}}, .special_points = {0}},
          []<class R>(const R& x, const Parameters& p) { return leaky<R>(x, p[0]); }),
      real_unary({.name = "rrelu",
                  .attributes = {{"lower", Attribute::number, 1.0 / 8}, {"upper", Attribute::number, 1.0 / 3}},
                  .special_points = {0}},
                 []<class R>(const R& x, const Parameters& p) { return leaky<R>(x, (R(p[0]) + p[1]) / 2); }),
      elementwise_op(
          {.name = "prelu",
           .accepts = Accepts::real,
           .shape_rule = prelu_rule,
           .special_points = {0},
           .examples = {{{{2, 3, 4}, {3}}}}},
          2, elementwise<2, false>([](const auto& x, const auto& w) { return leaky(x, w); }, channel_alignment)),
      real_unary({.name = "hardsigmoid", .special_points = {-3, 3}},
                 []<class R>(const R& x) { return clamped<R>(x + 3, 0, 6) / 6; }),
      real_unary({.name = "hardswish", .special_points = {-3, 0, 3}, .expand = hardswish_by_clamp},
                 []<class R>(const R& x) { return x * clamped<R>(x + 3, 0, 6) / 6; }),
      real_unary({.name = "hardtanh",
                  .on_whole = OnWhole::bounds,
                  .attributes = {{"min_val", Attribute::number, -1}, {"max_val", Attribute::number, 1}},
                  .special_points = {-1, 1},
                  .rounding = Rounding::none,
                  .examples = {{.attrs = {{"min_val", -0.75}, {"max_val", 0.625}}}}},
                 []<class R>(const R& x, const Parameters& p) { return clamped<R>(x, p[0], p[1]); }),
      real_unary({.name = "hardshrink",
                  .attributes = {lambd},
                  .special_points = {-0.5, 0.5},
                  .rounding = Rounding::none,
                  .examples = {{.attrs = {{"lambd", 0.75}}}}},
                 []<class R>(const R& x, const Parameters& p) { return abs(x) <= p[0] ? R(0) : x; }),
      real_unary({.name = "softshrink",
                  .attributes = {lambd},
                  .special_points = {-0.5, 0.5},
                  .examples = {{.attrs = {{"lambd", 0.75}}}}},
                 []<class R>(const R& x, const Parameters& p) { return x - clamped<R>(x, -p[0], p[0]); }),
      real_unary({.name = "threshold",
                  .attributes = {{"threshold", Attribute::number}, {"value", Attribute::number}},
                  .examples = {{.attrs = {{"threshold", 0.25}, {"value", -2}}}}},
                 []<class R>(const R& x, const Parameters& p) { return x <= p[0] ? R(p[1]) : x; }),
  };
}

}  // namespace

std::vector<Op> activation_ops() { return concatenated({smooth_activations(), piecewise_linear_activations()}); }

}  // namespace assay
