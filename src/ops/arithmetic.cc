#include "ops/elementwise.h"
#include "ops/families.h"
#include "ops/rules.h"
#include "ops/textbook.h"

namespace assay {
namespace {

Op scaled_sum(std::string name, std::vector<std::string> aliases) {
  return {.name = std::move(name),
          .aliases = std::move(aliases),
          .on_whole = OnWhole::keeps,
          .attributes = {{"alpha", Attribute::number, 1}},
          .accepts = Accepts::numbers,
          .shape_rule =
              [](Signature& signature) {
                same_dtype(signature);
                if (is_floating(signature.results[0].dtype)) return;
                signature.attrs.set("alpha", within("alpha", [&] { return signature.attrs["alpha"].integer(); }));
              },
          .examples = {{}, {.attrs = {{"alpha", -2.5}}}}};
}

void double_precision_result(Signature& signature) {
  same_dtype(signature);
  signature.results[0].dtype = promote(signature.results[0].dtype, Dtype::float64);
}

void conversion_rule(Signature& signature) {
  const TensorType& x = signature.operands[0];
  const Dtype dtype = parse_dtype(signature.attrs["dtype"].text());
  if (is_complex(x.dtype) && !is_complex(dtype)) throw InputError("would drop the imaginary part; use 'real'");
  signature.results = {{dtype, x.shape}};
}

Attribute dtype_attribute() {
  Attribute attribute{"dtype", Attribute::choice};
  for (const Format& format : formats) attribute.choices.emplace_back(format.name);
  return attribute;
}

template <class S>
S converted(const S& x, const Parameters& parameters) {
  const auto dtype = static_cast<Dtype>(parameters[0]);
  if (dtype == Dtype::boolean) return S(is_zero(x) ? 0 : 1);
  if (is_float8(dtype)) return S(round_to(dtype, to_double(real(x))));
  return is_integer(dtype) ? S(trunc(real(x))) : x;
}

template <Real R>
R floored_remainder(const R& a, const R& b) {
  const R rest = fmod(a, b);
  return !is_zero(rest) && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class S>
RealOf<S> argument(const S& x) {
  if constexpr (Real<S>) {
    if (isnan(x)) return x;
    return x < 0 ? pi<S>() : S(0);
  } else {
    return atan2(x.im, x.re);
  }
}

Access conjugate_access(const Signature& signature) {
  return is_complex(signature.operands[0].dtype) ? Access::view : Access::same_bytes;
}

std::vector<Op> field_operations() {
  const auto power = [](const auto& a, const auto& b) { return pow(a, b); };
  return {
      binary(scaled_sum("add", {}), [](const auto& a, const auto& b, const Parameters& p) { return a + p[0] * b; }),
      binary(scaled_sum("sub", {"subtract"}),
             [](const auto& a, const auto& b, const Parameters& p) { return a - p[0] * b; }),
      binary(scaled_sum("rsub", {}), [](const auto& a, const auto& b, const Parameters& p) { return b - p[0] * a; }),
      binary({.name = "mul",
              .aliases = {"multiply"},
              .on_whole = OnWhole::multiplies,
              .accepts = Accepts::numbers,
              .special_points = {0},
              .textbook = {.multiplies_parts = true}},
             [](const auto& a, const auto& b) { return a * b; }),
      binary({.name = "div",
              .aliases = {"divide", "true_divide"},
              .on_whole = OnWhole::divides,
              .special_points = {0},
              .textbook = {.power = 2, .divides_by_power = true, .multiplies_parts = true}},
             [](const auto& a, const auto& b) { return a / b; }),
      binary({.name = "pow",
              .on_whole = OnWhole::raises,
              .domains = {positive, {}},
              .special_points = {-1, 0, 1, 2},
              .cuts = {negative_axis},
              .textbook = {.power = 1}},
             power),
      binary({.name = "float_power",
              .shape_rule = double_precision_result,
              .domains = {positive, {}},
              .special_points = {-1, 0, 1, 2},
              .cuts = {negative_axis},
              .textbook = {.power = 1}},
             power),
      binary({.name = "ldexp", .special_points = {0}},
             []<class S>(const S& a, const S& b) { return a * exp(b * log(RealOf<S>(2))); }),
      real_binary({.name = "remainder",
                   .on_whole = OnWhole::leaves_rest,
                   .accepts = Accepts::ordered,
                   .special_points = {0},
                   .rounding = Rounding::none},
                  [](const auto& a, const auto& b) { return floored_remainder(a, b); }),
      real_binary({.name = "fmod",
                   .on_whole = OnWhole::leaves_rest,
                   .accepts = Accepts::ordered,
                   .special_points = {0},
                   .rounding = Rounding::none},
                  [](const auto& a, const auto& b) { return fmod(a, b); }),
      unary({.name = "neg", .aliases = {"negative"}, .accepts = Accepts::numbers, .rounding = Rounding::none},
            [](const auto& x) { return -x; }),
      unary({.name = "positive", .accepts = Accepts::numbers, .rounding = Rounding::none},
            [](const auto& x) { return x; }),
      unary({.name = "square", .on_whole = OnWhole::keeps, .accepts = Accepts::numbers, .special_points = {0}},
            [](const auto& x) { return x * x; }),
      unary({.name = "reciprocal", .special_points = {0}}, [](const auto& x) { return 1 / x; }),
      real_unary({.name = "deg2rad"}, []<class R>(const R& x) { return x * pi<R>() / 180; }),
      real_unary({.name = "rad2deg"}, []<class R>(const R& x) { return x * 180 / pi<R>(); }),
      unary({.name = "to",
             .on_whole = OnWhole::converts,
             .attributes = {dtype_attribute()},
             .accepts = Accepts::everything,
             .shape_rule = conversion_rule,
             .is_exact_with = [](const Attrs& attrs) { return !is_floating(parse_dtype(attrs["dtype"].text())); },
             .examples = {{.attrs = {{"dtype", "complex128"}}},
                          {.attrs = {{"dtype", "float32"}}},
                          {.attrs = {{"dtype", "int8"}}},
                          {.attrs = {{"dtype", "float8_e4m3fn"}}},
                          {.attrs = {{"dtype", "float8_e5m2"}}}}},
            [](const auto& x, const Parameters& p) { return converted(x, p); }),
  };
}

std::vector<Op> parts_of_numbers() {
  const auto conjugate = [](const auto& x) { return conj(x); };
  const auto unit = [](const auto& x) { return phase(x); };
  return {
      unary({.name = "abs",
             .aliases = {"absolute"},
             .on_whole = OnWhole::keeps,
             .accepts = Accepts::numbers,
             .shape_rule = real_result,
             .special_points = {0},
             .textbook = textbook::length},
            [](const auto& x) { return abs(x); }),
      unary({.name = "angle",
             .shape_rule = real_result,
             .special_points = {0},
             .cuts = {negative_axis},
             .textbook = textbook::direction},
            [](const auto& x) { return argument(x); }),
      unary({.name = "conj", .rounding = Rounding::none, .access = conjugate_access}, conjugate),
      unary({.name = "conj_physical", .rounding = Rounding::none}, conjugate),
      unary({.name = "real", .shape_rule = real_result, .rounding = Rounding::none, .access = always<Access::part>},
            [](const auto& x) { return real(x); }),
      unary({.name = "imag",
             .accepts = Accepts::complex,
             .shape_rule = real_result,
             .rounding = Rounding::none,
             .access = always<Access::part>},
            [](const auto& x) { return imag(x); }),
      unary({.name = "sgn", .accepts = Accepts::numbers, .special_points = {0}, .textbook = textbook::direction}, unit),
      real_unary({.name = "sign",
                  .on_whole = OnWhole::makes,
                  .accepts = Accepts::ordered,
                  .special_points = {0},
                  .rounding = Rounding::none},
                 unit),
      binary({.name = "complex", .accepts = Accepts::real, .shape_rule = complex_result, .rounding = Rounding::none},
             []<class S>(const S& re, const S& im) { return from_parts<S>(real(re), real(im)); }),
      binary({.name = "polar", .accepts = Accepts::real, .shape_rule = complex_result, .domains = {positive, {}}},
             []<class S>(const S& size, const S& angle) {
               return real(size) * from_parts<S>(cos(real(angle)), sin(real(angle)));
             }),
      real_binary({.name = "copysign",
                   .special_points = {0},
                   .rounding = Rounding::none,
                   .textbook = {.use_of_result = Textbook::divides}},
                  [](const auto& a, const auto& b) { return copysign(a, b); }),
  };
}

}  // namespace

std::vector<Op> arithmetic_ops() { return concatenated({field_operations(), parts_of_numbers()}); }

}  // namespace assay
