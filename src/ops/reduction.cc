#include "ops/families.h"
#include "ops/lanewise.h"
#include "ops/rules.h"

namespace assay {
namespace {

Op reduction(Op op, std::shared_ptr<const Kernel> kernel) {
  op.attributes.insert(op.attributes.begin(),
                       {{"dim", Attribute::integers, Attr()}, {"keepdim", Attribute::flag, false}});
  if (op.shape_rule == nullptr) op.shape_rule = reduction_rule;
  op.reference = std::move(kernel);
  op.examples = {{{{3, 4}}}, {{{2, 3, 4}}, {{"dim", 1}, {"keepdim", true}}}};
  // A hunt only scales a number, and would never reach the biased variance.
  if (op.attributes.back().name == "correction") op.examples.push_back({{{3, 4}}, {{"dim", 0}, {"correction", 0}}});
  return op;
}

// PyTorch sums and multiplies booleans and integers in int64.
void widening_rule(Signature& signature) {
  if (is_float8(signature.operands[0].dtype))
    throw InputError("does not take {}", name_of(signature.operands[0].dtype));
  if (!is_floating(signature.operands[0].dtype)) signature.operands[0].dtype = Dtype::int64;
  reduction_rule(signature);
}

void extreme_rule(Signature& signature) {
  reduction_rule(signature);
  if (element_count(pick(signature.operands[0].shape, signature.attrs["dim"].integers())) == 0) {
    throw InputError("has no value over an empty axis");
  }
}

template <class S>
S total(const Lane<S>& lane) {
  Sum<S> sum = lane.sum();
  for (const S& x : lane.in[0].data) sum.add(x);
  return sum.result();
}

template <class S>
S mean(const Lane<S>& lane) {
  return total(lane) / static_cast<double>(lane.in[0].size());
}

// Replaces each NaN by zero, and returns how many elements were numbers.
template <class S>
double drop_nans(Lane<S>& lane) {
  double numbers = 0;
  for (S& x : lane.in[0].data) {
    numbers += isnan(x) ? 0 : 1;
    if (isnan(x)) x = S();
  }
  return numbers;
}

template <class S>
S product(const Lane<S>& lane) {
  S result(1);
  for (const S& x : lane.in[0].data) {
    result *= x;
    lane.round(result);
  }
  return result;
}

template <class S>
RealOf<S> variance(const Lane<S>& lane) {
  const S centre = mean(lane);
  Sum<S> squares = lane.sum();
  for (const S& x : lane.in[0].data) squares.add_product(conj(S(x - centre)), x - centre);
  const double freedom = static_cast<double>(lane.in[0].size()) - lane.attrs["correction"].number();
  RealOf<S> total = real(squares.result());
  if (lane.perturbation.kind() == Perturbation::textbook) {
    // The derivative rule subtracts a rounded mean, and leaves out the term that would make up for the rounding.
    const S shift = lane.perturbation.offset(centre) * static_cast<double>(lane.in[0].size());
    const Extended loss = accumulator_epsilon(lane.signature.results[0].dtype) * std::abs(to_extended(centre));
    total += lane.perturbation.slip(RealOf<S>(real(shift) + imag(shift)), {0, loss, 0, 0});
  }
  return total / std::max(freedom, 0.0);
}

template <class S>
S log_sum_exp(const Lane<S>& lane) {
  RealOf<S> peak = -infinity;
  for (const S& x : lane.in[0].data) peak = real(x) == peak ? peak : larger(peak, real(x));
  if (isinf(peak)) peak = 0;
  Sum<S> sum = lane.sum();
  for (const S& x : lane.in[0].data) sum.add(exp(x - peak));
  return log(sum.result()) + peak;
}

template <Real R>
R extreme(const Dense<R>& values, R (*better)(const R&, const R&)) {
  R best = values[0];
  for (const R& x : values.data) best = better(best, x);
  return best;
}

}  // namespace

std::vector<Op> reduction_ops() {
  const Attribute correction{"correction", Attribute::number, 1};
  return {
      reduction(
          {.name = "sum", .on_whole = OnWhole::keeps, .accepts = Accepts::everything, .shape_rule = widening_rule},
          lanewise(reduced_axes, [](auto& lane) { lane.out[0][0] = total(lane); })),
      reduction({.name = "mean"}, lanewise(reduced_axes, [](auto& lane) { lane.out[0][0] = mean(lane); })),
      reduction({.name = "prod",
                 .on_whole = OnWhole::keeps,
                 .accepts = Accepts::everything,
                 .shape_rule = widening_rule,
                 .special_points = {0},
                 .textbook = {.use_of_result = Textbook::divides}},
                lanewise(reduced_axes, [](auto& lane) { lane.out[0][0] = product(lane); })),
      reduction({.name = "nansum", .accepts = Accepts::real}, real_lanewise(reduced_axes,
                                                                            [](auto& lane) {
                                                                              drop_nans(lane);
                                                                              lane.out[0][0] = total(lane);
                                                                            })),
      reduction({.name = "nanmean", .accepts = Accepts::real}, real_lanewise(reduced_axes,
                                                                             [](auto& lane) {
                                                                               const double numbers = drop_nans(lane);
                                                                               lane.out[0][0] = total(lane) / numbers;
                                                                             })),
      reduction(
          {.name = "amax",
           .accepts = Accepts::ordered,
           .shape_rule = extreme_rule,
           .rounding = Rounding::none,
           .shares_ties = true},
          real_lanewise(reduced_axes, []<class R>(Lane<R>& lane) { lane.out[0][0] = extreme(lane.in[0], larger<R>); })),
      reduction({.name = "amin",
                 .accepts = Accepts::ordered,
                 .shape_rule = extreme_rule,
                 .rounding = Rounding::none,
                 .shares_ties = true},
                real_lanewise(reduced_axes,
                              []<class R>(Lane<R>& lane) { lane.out[0][0] = extreme(lane.in[0], smaller<R>); })),
      reduction({.name = "logsumexp", .has_free_branch = true, .textbook = {.use_of_result = Textbook::subtracts}},
                lanewise(reduced_axes, [](auto& lane) { lane.out[0][0] = log_sum_exp(lane); })),
      reduction({.name = "var", .attributes = {correction}, .shape_rule = real_reduction_rule},
                lanewise(reduced_axes, [](auto& lane) { lane.out[0][0] = variance(lane); })),
      reduction({.name = "std",
                 .attributes = {correction},
                 .shape_rule = real_reduction_rule,
                 .textbook = {.power = 2, .divides_by_power = true}},
                lanewise(reduced_axes, [](auto& lane) { lane.out[0][0] = sqrt(variance(lane)); })),
  };
}

}  // namespace assay
