#include "ops/composite.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace assay {
namespace {

Terms reduced_loss(const Term& losses, const Attrs& attrs) {
  const std::string& reduction = attrs["reduction"].text();
  if (reduction == "none") return {losses};
  if (reduction != "batchmean") return {losses.apply(reduction)};
  return {losses.apply("sum") / static_cast<double>(losses.rank() > 0 ? losses.extent(0) : 1)};
}

Index class_axis(Index rank) { return rank > 1 ? 1 : 0; }

Index class_count(const std::vector<Shape>& shapes) {
  return shapes[0].empty() ? 0 : shapes[0][class_axis(std::ssize(shapes[0]))];
}

// `in` has the target and the classes' weights, which get no gradient. The means are taken apart, since a sum could
// overflow 16 bits.
Terms class_loss(const Term& logarithms, const Terms& in, const Attrs& attrs, double smoothing) {
  const Index axis = class_axis(logarithms.rank());
  const Term& target = in[1];
  if (logarithms.rank() == 0 || !is_integer(target.dtype()) ||
      target.shape() != pick(logarithms.shape(), other_axes({axis}, logarithms.rank())))
    throw InputError("needs one integer for each row of {}", describe(logarithms.shape()));
  if (logarithms.extent(axis) == 0 || (in.size() > 2 && in[2].shape() != Shape{logarithms.extent(axis)}))
    throw InputError("needs a class, and one weight for each if there are any");
  const Term counts = target.with("ne", {target.number(attrs["ignore_index"].number())});
  const Term classes = counts.with("where", {target, target.number(0)});
  const Term weight = in.size() > 2 ? in[2].apply("stop_gradient") : logarithms.number(1);
  const Term weighted = in.size() > 2 ? logarithms * weight.along(axis, logarithms.rank()) : logarithms;
  const Term zero = weighted.number(0);
  const auto reduced = [&](const Term& gains) {
    const Term losses = counts.with("where", {gains.apply("neg"), zero});
    if (attrs["reduction"].text() != "mean") return reduced_loss(losses, attrs)[0];
    const Term flat = classes.reshaped({element_count(target.shape())});
    const Term weights =
        in.size() > 2 ? weight.with("index_select", {flat}, {{"dim", 0}}).reshaped(target.shape()) : weight;
    return losses.apply("mean") / counts.with("where", {weights, zero}).apply("mean");
  };
  const Term own = reduced(
      weighted.with("gather", {classes.apply("unsqueeze", {{"dim", axis}})}, {{"dim", axis}}).reshaped(target.shape()));
  if (smoothing == 0) return {own};
  return {own * (1 - own.number(smoothing)) + reduced(weighted.apply("mean", {{"dim", axis}})) * smoothing};
}

Terms cross_entropy(const Terms& in, const Attrs& attrs) {
  const double smoothing = attrs["label_smoothing"].number();
  if (std::isnan(smoothing) || smoothing < 0 || smoothing > 1)
    throw InputError("label_smoothing must lie between 0 and 1");
  return class_loss(in[0].apply("log_softmax", {{"dim", class_axis(in[0].rank())}}), in, attrs, smoothing);
}

// Half the square of the difference up to the bound, and linear beyond it.
Term bounded_square(const Terms& in, double bound) {
  if (!(bound > 0)) throw InputError("the bound must be positive, not {}", bound);
  const Term difference = in[0] - in[1];
  const Term inside = difference.apply("clamp", {{"min", -bound}, {"max", bound}});
  return inside * (difference - inside * 0.5);
}

Terms smooth_l1(const Terms& in, const Attrs& attrs) {
  const double beta = attrs["beta"].number();
  return reduced_loss(beta == 0 ? (in[0] - in[1]).apply("abs") : bounded_square(in, beta) / beta, attrs);
}

Terms divergence(const Terms& in, const Attrs& attrs) {
  const Term& target = in[1];
  if (attrs["log_target"].flag()) return reduced_loss(target.apply("exp") * (target - in[0]), attrs);
  const Term own = target.with("xlogy", {target});
  return reduced_loss(own - target * in[0], attrs);
}

Terms weighted_loss(const Term& losses, const Terms& in, const Attrs& attrs) {
  const Term weighted = in.size() > 2 ? losses * in[2].apply("stop_gradient") : losses;
  if (in[0].shape() != in[1].shape() || weighted.shape() != in[0].shape())
    throw InputError("the target and the weights must fit shape {}", describe(in[0].shape()));
  return reduced_loss(weighted, attrs);
}

// PyTorch documents the floor of each logarithm.
Terms binary_entropy(const Terms& in, const Attrs& attrs) {
  const Attrs floor{{"min", -100}};
  const Term of_zeros = (in[1] - 1) * in[0].apply("neg").apply("log1p").apply("clamp", floor);
  return weighted_loss(of_zeros - in[1] * in[0].apply("log").apply("clamp", floor), in, attrs);
}

Terms binary_entropy_of_logits(const Terms& in, const Attrs& attrs) {
  Term logarithm = in[0].apply("logsigmoid");
  if (in.size() > 3) logarithm = logarithm * ((in[3].apply("stop_gradient") - 1) * in[1] + 1);
  return weighted_loss((1 - in[1]) * in[0] - logarithm, in, attrs);
}

Op loss_op(Op op, Terms (*expand)(const Terms&, const Attrs&), std::vector<std::string> reductions = {}) {
  reductions.insert(reductions.end(), {"none", "mean", "sum"});
  op.attributes.insert(op.attributes.begin(), {"reduction", Attribute::choice, "mean", std::move(reductions)});
  op.fewest_operands = 2;
  op.most_operands = std::max(op.most_operands, 2);
  op.accepts = Accepts::real;
  op.expand = expand;
  if (op.examples.empty()) op.examples = {{{{3, 4}, {3, 4}}}, {{{5}, {5}}, {{"reduction", "none"}}}};
  return op;
}

Op class_loss_op(std::string name, std::vector<Attribute> attributes, Terms (*expand)(const Terms&, const Attrs&)) {
  attributes.insert(attributes.begin(), {"ignore_index", Attribute::integer, -100});
  const Tensor classes({Dtype::int64, {3}}, {4, 0, 2});
  return loss_op(
      {.name = std::move(name),
       .most_operands = 3,
       .attributes = std::move(attributes),
       .roles = {Role::data, Role::index},
       .indexed_extent = class_count,
       .domains = {{}, {}, positive},
       .examples = {{{{3, 5}, {3}}, {}, {{1, classes}}}, {{{3, 5}, {3}, {5}}, {{"ignore_index", 2}}, {{1, classes}}}}},
      expand);
}

}  // namespace

std::vector<Op> loss_ops() {
  Op with_smoothing = class_loss_op("cross_entropy", {{"label_smoothing", Attribute::number, 0}}, cross_entropy);
  with_smoothing.examples[1].attrs.set("label_smoothing", 0.125);
  return {
      with_smoothing,
      class_loss_op("nll_loss", {},
                    [](const Terms& in, const Attrs& attrs) { return class_loss(in[0], in, attrs, 0); }),
      loss_op({.name = "mse_loss"},
              [](const Terms& in, const Attrs& attrs) { return reduced_loss((in[0] - in[1]).apply("square"), attrs); }),
      loss_op({.name = "l1_loss"},
              [](const Terms& in, const Attrs& attrs) { return reduced_loss((in[0] - in[1]).apply("abs"), attrs); }),
      loss_op({.name = "smooth_l1_loss", .attributes = {{"beta", Attribute::number, 1}}}, smooth_l1),
      loss_op({.name = "huber_loss", .attributes = {{"delta", Attribute::number, 1}}},
              [](const Terms& in, const Attrs& attrs) {
                return reduced_loss(bounded_square(in, attrs["delta"].number()), attrs);
              }),
      loss_op({.name = "kl_div", .attributes = {{"log_target", Attribute::flag, false}}, .domains = {{}, positive}},
              divergence, {"batchmean"}),
      loss_op({.name = "binary_cross_entropy", .most_operands = 3, .domains = {unit_interval}}, binary_entropy),
      loss_op(
          {.name = "binary_cross_entropy_with_logits", .most_operands = 4, .domains = {{}, unit_interval, positive}},
          binary_entropy_of_logits),
  };
}

}  // namespace assay
