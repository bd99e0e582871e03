#include "ops/elementwise.h"
#include "ops/families.h"
#include "ops/formulas.h"
#include "ops/lanewise.h"
#include "ops/rules.h"

namespace assay {
namespace {

Op selecting(std::string name, std::vector<std::string> aliases = {}) {
  return {
      .name = std::move(name), .aliases = std::move(aliases), .accepts = Accepts::ordered, .rounding = Rounding::none};
}

// An op whose ties share the gradient. Clamps are not such ops: libraries document a zero derivative at their bounds.
Op extremum(std::string name) {
  Op op = selecting(std::move(name));
  op.shares_ties = true;
  return op;
}

Op stepping(std::string name, std::vector<std::string> aliases = {}, OnWhole on_whole = OnWhole::rounds) {
  return {.name = std::move(name),
          .aliases = std::move(aliases),
          .on_whole = on_whole,
          .special_points = {-1, 0, 1},
          .rounding = Rounding::none};
}

Op predicate(std::string name, Accepts accepted) {
  return {.name = std::move(name), .accepts = accepted, .shape_rule = boolean_result, .rounding = Rounding::none};
}

void clamp_rule(Signature& signature) {
  const bool has_bounds = !signature.attrs["min"].is_null() || !signature.attrs["max"].is_null();
  if (signature.operands.size() != (has_bounds ? 1 : 3)) {
    throw InputError("takes one operand with 'min' or 'max', or the three operands x, min, max");
  }
  same_dtype(signature);
}

Op clamp() {
  Op op = elementwise_op(
      {.name = "clamp",
       .aliases = {"clip"},
       .on_whole = OnWhole::bounds,
       .attributes = {{"min", Attribute::number, Attr()}, {"max", Attribute::number, Attr()}},
       .accepts = Accepts::real,
       .shape_rule = clamp_rule,
       .domains = {{}, {.high = 0}, positive},
       .examples = {{{{19}}, {{"min", -0.75}, {"max", 0.625}}}, {{{2, 19}, {19}, {2, 1}}}}},
      3, elementwise<3, false>([]<class R>(const R& x, const R& low, const R& high, const Parameters& p) {
        if (isnan(p[0]) && isnan(p[1])) return clamped(x, low, high);
        return clamped<R>(x, isnan(p[0]) ? -infinity : p[0], isnan(p[1]) ? infinity : p[1]);
      }));
  op.fewest_operands = 1;
  return op;
}

Op where() {
  return elementwise_op(
      {.name = "where",
       .accepts = Accepts::everything,
       .roles = {Role::mask},
       .shape_rule =
           [](Signature& signature) {
             if (signature.operands[0].dtype != Dtype::boolean) throw InputError("the condition must be bool");
             same_dtype(signature);
           },
       .rounding = Rounding::none,
       .examples = {{{{2, 3}, {2, 3}, {3}}, {}, {{0, Tensor({Dtype::boolean, {2, 3}}, {1, 0, 0, 1, 1, 0})}}}}},
      3, elementwise<3, true>([](const auto& mask, const auto& a, const auto& b) { return is_zero(mask) ? b : a; }));
}

Op nan_to_num() {
  return real_unary({.name = "nan_to_num",
                     .on_whole = OnWhole::keeps,
                     .attributes = {{"nan", Attribute::number, 0},
                                    {"posinf", Attribute::number, Attr()},
                                    {"neginf", Attribute::number, Attr()}},
                     .shape_rule =
                         [](Signature& signature) {
                           const double largest = largest_finite(signature.operands[0].dtype);
                           if (signature.attrs["posinf"].is_null()) signature.attrs.set("posinf", largest);
                           if (signature.attrs["neginf"].is_null()) signature.attrs.set("neginf", -largest);
                           same_dtype(signature);
                         }},
                    []<class R>(const R& x, const Parameters& p) -> R {
                      if (isfinite(x)) return x;
                      if (isnan(x)) return p[0];
                      return x > 0 ? p[1] : p[2];
                    });
}

Op frexp() {
  return {.name = "frexp",
          .accepts = Accepts::real,
          .shape_rule =
              [](Signature& signature) {
                signature.results = {signature.operands[0], {Dtype::int32, signature.operands[0].shape}};
              },
          .special_points = {0, 0.5, 1},
          .rounding = Rounding::none,
          .reference = real_lanewise([](const Signature&) { return Cores{{{}}, {{}, {}}}; },
                                     [](auto& lane) {
                                       const auto& x = lane.in[0][0];
                                       const int exponent = isfinite(x) && !is_zero(x) ? ilogb(x) + 1 : 0;
                                       lane.out[0][0] = ldexp(x, -exponent);
                                       lane.out[1][0] = exponent;
                                     }),
          .examples = {{{{19}}}}};
}

std::vector<Op> extremes() {
  const auto maximum = [](const auto& a, const auto& b) { return larger(a, b); };
  const auto minimum = [](const auto& a, const auto& b) { return smaller(a, b); };
  return {
      real_binary(extremum("maximum"), maximum),
      real_binary(extremum("minimum"), minimum),
      real_binary(selecting("clamp_min"), maximum),
      real_binary(selecting("clamp_max"), minimum),
      real_binary(extremum("fmax"), [](const auto& a, const auto& b) { return a < b || isnan(a) ? b : a; }),
      real_binary(extremum("fmin"), [](const auto& a, const auto& b) { return b < a || isnan(a) ? b : a; }),
      clamp(),
      where(),
      nan_to_num(),
      unary({.name = "fill", .attributes = {{"value", Attribute::number}}, .examples = {{.attrs = {{"value", 1.5}}}}},
            [](const auto& /*x*/, const Parameters& p) { return p[0]; }),
  };
}

std::vector<Op> steps() {
  return {
      real_unary(stepping("ceil"), [](const auto& x) { return ceil(x); }),
      real_unary(stepping("floor"), [](const auto& x) { return floor(x); }),
      real_unary(stepping("trunc", {"fix"}), [](const auto& x) { return trunc(x); }),
      real_unary(stepping("frac", {}, OnWhole::leaves_rest), [](const auto& x) { return x - trunc(x); }),
      real_unary({.name = "round",
                  .on_whole = OnWhole::rounds,
                  .attributes = {{"decimals", Attribute::integer, 0}},
                  .special_points = {-0.5, 0.5, 1.5, 2.5},
                  // Only scaling by a power of ten makes it inexact.
                  .is_exact_with = [](const Attrs& attrs) { return attrs["decimals"].integer() == 0; },
                  .examples = {{}, {.attrs = {{"decimals", 2}}}}},
                 []<class R>(const R& x, const Parameters& p) {
                   const R scale = pow(R(10), R(p[0]));
                   return nearbyint(x * scale) / scale;
                 }),
      frexp(),
  };
}

std::vector<Op> predicates() {
  return {
      binary(predicate("eq", Accepts::everything), [](const auto& a, const auto& b) { return a == b ? 1 : 0; }),
      binary(predicate("ne", Accepts::everything), [](const auto& a, const auto& b) { return a == b ? 0 : 1; }),
      real_binary(predicate("lt", Accepts::ordered), [](const auto& a, const auto& b) { return a < b ? 1 : 0; }),
      real_binary(predicate("le", Accepts::ordered), [](const auto& a, const auto& b) { return a <= b ? 1 : 0; }),
      real_binary(predicate("gt", Accepts::ordered), [](const auto& a, const auto& b) { return a > b ? 1 : 0; }),
      real_binary(predicate("ge", Accepts::ordered), [](const auto& a, const auto& b) { return a >= b ? 1 : 0; }),
      real_unary(predicate("logical_not", Accepts::boolean), [](const auto& x) { return 1 - x; }),
      real_binary(predicate("logical_and", Accepts::boolean), [](const auto& a, const auto& b) { return a * b; }),
      real_binary(predicate("logical_or", Accepts::boolean), [](const auto& a, const auto& b) { return larger(a, b); }),
  };
}

}  // namespace

std::vector<Op> selection_ops() { return concatenated({extremes(), steps(), predicates()}); }

}  // namespace assay
