#include "ops/restatements.h"

#include <cmath>
#include <map>

#include "base/error.h"
#include "ops/composite.h"

namespace assay {
namespace {

Attrs reducing(const Attrs& attrs) { return {{"dim", attrs["dim"]}, {"keepdim", attrs["keepdim"]}}; }

Terms abs_by_sgn(const Terms& in, const Attrs& /*attrs*/) {
  if (!is_complex(in[0].dtype())) return {in[0] * in[0].apply("sgn")};
  return {(in[0] * in[0].apply("sgn").apply("conj")).apply("real")};
}

Terms det_by_slogdet(const Terms& in, const Attrs& /*attrs*/) {
  return {in[0].apply("slogdet") * in[0].with("slogdet", {}, {}, 1).apply("exp")};
}

Terms slogdet_by_lu(const Terms& in, const Attrs& /*attrs*/) {
  const Attrs last{{"dim", -1}};
  const Term pivots = in[0].with("lu", {}, {}, 2).apply("diagonal", {{"dim1", -2}, {"dim2", -1}});
  const Term phase = pivots.apply("sgn").apply("prod", last);
  const Term size = pivots.apply("abs").apply("log").apply("sum", last);
  const Term exchanges = in[0].apply("lu");
  return {phase * (is_complex(exchanges.dtype()) ? exchanges.apply("real") : exchanges).apply("det"), size};
}

Terms vector_norm_by_abs(const Terms& in, const Attrs& attrs) {
  const Term sizes = in[0].apply("abs");
  const double order = attrs["ord"].number();
  if (std::isinf(order)) return {sizes.apply(order > 0 ? "amax" : "amin", reducing(attrs))};
  if (order == 2) return {(sizes * sizes).apply("sum", reducing(attrs)).apply("sqrt")};
  const Term total = sizes.with("pow", {sizes.number(order)}).apply("sum", reducing(attrs));
  return {total.with("pow", {total.number(1 / order)})};
}

Terms norm_by_parts(const Terms& in, const Attrs& attrs) {
  const Attr& order = attrs["ord"];
  const Axes axes = attrs["dim"].is_null() ? counting(in[0].rank()) : attrs["dim"].integers();
  const bool is_word = order.is_text() && (order.text() == "fro" || order.text() == "nuc");
  if (order.is_null() || axes.size() != 2 || (is_word && order.text() == "fro")) {
    Attrs flat = reducing(attrs);
    flat.set("ord", order.is_null() || is_word ? 2.0 : order.number());
    return {in[0].apply("vector_norm", flat)};
  }
  const Shape shape = in[0].apply("sum", reducing(attrs)).shape();
  const char* over_all = is_word ? "sum" : order.number() > 0 ? "amax" : "amin";
  if (is_word || std::abs(order.number()) == 2) {
    Axes matrices_last = counting(in[0].rank());
    std::erase_if(matrices_last, [&](Index axis) { return std::ranges::count(axes, axis) > 0; });
    matrices_last.insert(matrices_last.end(), axes.begin(), axes.end());
    return {in[0].permuted(matrices_last).apply("svdvals").apply(over_all, {{"dim", -1}}).reshaped(shape)};
  }
  const Index summed = axes[std::isinf(order.number()) ? 1 : 0];
  const Term sums = in[0].apply("abs").apply("sum", {{"dim", summed}, {"keepdim", true}});
  return {sums.apply(over_all, {{"dim", axes}}).reshaped(shape)};
}

Terms softmax_by_exp(const Terms& in, const Attrs& attrs) {
  const Attrs along{{"dim", attrs["dim"]}, {"keepdim", true}};
  const Term weights = (in[0] - in[0].apply("amax", along)).apply("exp");
  return {weights / weights.apply("sum", along)};
}

Terms logsumexp_by_exp(const Terms& in, const Attrs& attrs) {
  const Term peak = in[0].apply("amax", {{"dim", attrs["dim"]}, {"keepdim", true}});
  const Term total = (in[0] - peak).apply("exp").apply("sum", reducing(attrs));
  return {total.apply("log") + peak.reshaped(total.shape())};
}

Terms log_softmax_by_logsumexp(const Terms& in, const Attrs& attrs) {
  return {in[0] - in[0].apply("logsumexp", {{"dim", attrs["dim"]}, {"keepdim", true}})};
}

Terms mean_by_sum(const Terms& in, const Attrs& attrs) {
  const Term total = in[0].apply("sum", reducing(attrs));
  return {total *
          (static_cast<double>(element_count(total.shape())) / static_cast<double>(element_count(in[0].shape())))};
}

std::map<const Op*, Op> restated_ops() {
  std::map<const Op*, Op> ops;
  const auto add = [&](const char* name, decltype(Op::expand) expand) {
    (ops[&op_named(name)] = op_named(name)).expand = expand;
  };
  add("abs", abs_by_sgn);
  add("det", det_by_slogdet);
  add("slogdet", slogdet_by_lu);
  add("vector_norm", vector_norm_by_abs);
  add("matrix_norm", norm_by_parts);
  add("norm", norm_by_parts);
  add("softmax", softmax_by_exp);
  add("logsumexp", logsumexp_by_exp);
  add("log_softmax", log_softmax_by_logsumexp);
  add("mean", mean_by_sum);
  add("std", [](const Terms& in, const Attrs& attrs) { return Terms{in[0].apply("var", attrs).apply("sqrt")}; });
  add("silu", [](const Terms& in, const Attrs& /*attrs*/) { return Terms{in[0] * in[0].apply("sigmoid")}; });
  add("eigvalsh", [](const Terms& in, const Attrs& attrs) { return Terms{in[0].apply("eigh", attrs)}; });
  add("svdvals", [](const Terms& in, const Attrs& /*attrs*/) {
    return Terms{in[0].with("svd", {}, {{"full_matrices", false}}, 1)};
  });
  return ops;
}

}  // namespace

const Op* restating(const Op& op) {
  static const std::map<const Op*, Op> ops = restated_ops();
  if (const auto found = ops.find(&op); found != ops.end()) return &found->second;
  return op.expand != nullptr ? &op : nullptr;
}

}  // namespace assay
