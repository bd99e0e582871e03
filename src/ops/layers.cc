#include "base/lists.h"
#include "ops/composite.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace assay {
namespace {

constexpr double hidden_score = -std::numeric_limits<double>::infinity();

Term swapped(const Term& matrices) { return matrices.apply("transpose", {{"dim0", -2}, {"dim1", -1}}); }

Terms linear_layer(const Terms& in, const Attrs& /*attrs*/) {
  const Term& x = in[0];
  const Term& weight = in[1];
  if (weight.rank() > 2 || x.extent(-1) != weight.extent(-1))
    throw InputError("a weight of shape {} does not take shape {}", describe(weight.shape()), describe(x.shape()));
  Shape shape = pick(x.shape(), counting(x.rank() - 1));
  Term y = x.reshaped({element_count(shape), x.extent(-1)});
  if (weight.rank() == 1) {
    y = y.with("matmul", {weight});
  } else {
    // The smaller of the two is transposed, since that is a copy.
    y = y.extent(0) < weight.extent(0) / 2 ? swapped(weight.with("matmul", {swapped(y)}))
                                           : y.with("matmul", {swapped(weight)});
    shape.push_back(weight.extent(0));
  }
  y = y.reshaped(shape);
  if (in.size() < 3) return {y};
  if (in[2].rank() > 1 || broadcast(shape, in[2].shape()) != shape)
    throw InputError("a bias of shape {} does not fit shape {}", describe(in[2].shape()), describe(shape));
  return {y + in[2]};
}

// Repeats each head of the keys or the values for the queries that share it.
Term shared_heads(const Term& x, const Term& query) {
  if (x.rank() < 3 || query.rank() < 3 || x.extent(-3) == 0 || query.extent(-3) % x.extent(-3) != 0)
    throw InputError("the query's heads must be a multiple of the key's and the value's");
  const Index sharing = query.extent(-3) / x.extent(-3);
  return sharing == 1 ? x : x.selected(-3, strided_offsets({x.extent(-3), sharing}, {1, 0}));
}

// As in PyTorch, a row that the mask hides whole has no weights, where the formula would give NaN.
Term masked_weights(const Term& scores, const Term& mask) {
  if (mask.rank() < 2 || broadcast(scores.shape(), mask.shape()) != scores.shape())
    throw InputError("a mask of shape {} does not fit scores of {}", describe(mask.shape()), describe(scores.shape()));
  const bool keeps = mask.dtype() == Dtype::boolean;
  const Term kept = keeps ? mask : mask.with("ne", {mask.number(hidden_score)});
  const Term counts = kept.apply("sum", {{"dim", -1}, {"keepdim", true}});
  const Term is_seen = counts.with("gt", {counts.number(0)});
  const Term zero = scores.number(0);
  const Term masked = keeps ? mask.with("where", {scores, scores.number(hidden_score)}) : scores + mask;
  return is_seen.with("where", {is_seen.with("where", {masked, zero}).apply("softmax"), zero});
}

Terms attended(const Terms& in, const Attrs& attrs) {
  const Term& query = in[0];
  if (query.rank() < 2 || in[1].rank() < 2 || in[2].rank() < 2) throw InputError("needs matrices, or batches of them");
  if (query.extent(-1) == 0 || in[1].extent(-2) == 0) throw InputError("needs a key, and a feature");
  const bool is_grouped = attrs["enable_gqa"].flag();
  Term scores = query.with("matmul", {swapped(is_grouped ? shared_heads(in[1], query) : in[1])});
  const Term features = query.constant({{Dtype::float64, {}}, {static_cast<double>(query.extent(-1))}});
  scores = scores * (attrs["scale"].is_null() ? features.apply("rsqrt").to(query.dtype())
                                              : query.number(attrs["scale"].number()));
  if (attrs["is_causal"].flag()) {
    if (in.size() > 3) throw InputError("takes a mask or is_causal, not both");
    const Term is_past =
        query.list(counting(scores.extent(-2))).along(0, 2).with("ge", {query.list(counting(scores.extent(-1)))});
    scores = is_past.with("where", {scores, scores.number(hidden_score)});
  }
  const Term weights = in.size() > 3 ? masked_weights(scores, in[3]) : scores.apply("softmax");
  return {weights.with("matmul", {is_grouped ? shared_heads(in[2], query) : in[2]})};
}

Term by_channel(const Term& vector, const Term& x) {
  if (vector.shape() != Shape{x.extent(1)})
    throw InputError("needs one number for each of {} channels, not shape {}", x.extent(1), describe(vector.shape()));
  return vector.along(1, x.rank());
}

// Applies the weight and the bias, where the operands from `first` on have them.
Terms scaled_and_shifted(Term y, const Terms& in, std::size_t first) {
  if (in.size() > first + 2) throw InputError("takes at most {} operands, not {}", first + 2, in.size());
  if (in.size() > first) y = y * by_channel(in[first], y);
  return {in.size() > first + 1 ? y + by_channel(in[first + 1], y) : y};
}

// Normalises each of that many equal runs of the elements.
Term standardised(const Term& x, Index runs, const Attrs& attrs, Index fewest = 2) {
  const Index length = element_count(x.shape()) / std::max<Index>(runs, 1);
  if (length < fewest) throw InputError("needs {} elements or more for each mean", fewest);
  return x.reshaped({runs, length})
      .apply("layer_norm", {{"normalized_shape", length}, {"eps", attrs["eps"]}})
      .reshaped(x.shape());
}

Terms batch_normalised(const Terms& in, const Attrs& attrs) {
  const Term& x = in[0];
  const Index channels = x.extent(1);
  if (attrs["training"].flag()) {
    const Axes channels_first = joined({1, 0}, axes_between(2, x.rank()));
    return scaled_and_shifted(standardised(x.permuted(channels_first), channels, attrs).permuted(channels_first), in,
                              1);
  }
  if (in.size() < 3) throw InputError("needs the running mean and variance, unless it is training");
  const Term centred = x - by_channel(in[1], x);
  return scaled_and_shifted(centred * (by_channel(in[2], x) + attrs["eps"].number()).apply("rsqrt"), in, 3);
}

Terms group_normalised(const Terms& in, const Attrs& attrs) {
  const Index groups = attrs["num_groups"].integer();
  if (groups < 1 || in[0].extent(1) % groups != 0)
    throw InputError("{} channels do not fall into {} groups", in[0].extent(1), groups);
  const Index runs = in[0].extent(0) * groups;
  return scaled_and_shifted(standardised(in[0], runs, attrs, in[0].extent(0) > 1 ? 1 : 2), in, 1);
}

Terms instance_normalised(const Terms& in, const Attrs& attrs) {
  return scaled_and_shifted(standardised(in[0], in[0].extent(0) * in[0].extent(1), attrs), in, 1);
}

Terms looked_up(const Terms& in, const Attrs& attrs) {
  const Term& table = in[1];
  if (table.rank() != 2) throw InputError("the weight must be a matrix, not shape {}", describe(table.shape()));
  const Term index = in[0].reshaped({element_count(in[0].shape())});
  Term rows = table.with("index_select", {index}, {{"dim", 0}});
  if (const Attr& padding = attrs["padding_idx"]; !padding.is_null()) {
    const auto row = static_cast<double>(normal_axis(padding.integer(), table.extent(0)));
    rows = index.with("eq", {index.number(row)}).along(0, 2).with("where", {rows.apply("stop_gradient"), rows});
  }
  return {rows.reshaped(joined(in[0].shape(), {table.extent(1)}))};
}

}  // namespace

std::vector<Op> product_layer_ops() {
  const Tensor mask({Dtype::boolean, {3, 5}}, {1, 0, 1, 1, 0, 0, 1, 1, 0, 1, 1, 1, 0, 0, 1});
  return {
      {.name = "linear",
       .fewest_operands = 2,
       .most_operands = 3,
       .expand = linear_layer,
       .examples = {{{{3, 5}, {4, 5}, {4}}}, {{{2, 1, 3}, {7, 3}}}}},
      {.name = "scaled_dot_product_attention",
       .fewest_operands = 3,
       .most_operands = 4,
       .attributes = {{"is_causal", Attribute::flag, false},
                      {"scale", Attribute::number, Attr()},
                      {"enable_gqa", Attribute::flag, false}},
       .accepts = Accepts::real,
       .roles = {Role::data, Role::data, Role::data, Role::mask_or_data},
       .gives_weights = true,
       .expand = attended,
       .examples = {{{{1, 2, 3, 4}, {1, 2, 5, 4}, {1, 2, 5, 4}}, {{"is_causal", true}}},
                    {{{1, 2, 3, 4}, {1, 1, 5, 4}, {1, 1, 5, 4}, {3, 5}}, {{"enable_gqa", true}}, {{3, mask}}},
                    {{{3, 4}, {5, 4}, {5, 2}, {3, 5}}, {{"scale", 0.75}}}}},
  };
}

std::vector<Op> layer_ops() {
  const Attribute eps{"eps", Attribute::number, 1e-5};
  return {
      {.name = "batch_norm",
       .most_operands = 5,
       .attributes = {{"training", Attribute::flag, false}, eps},
       .accepts = Accepts::real,
       .domains = {{}, {}, positive, {}},
       .expand = batch_normalised,
       .examples = {{{{4, 3, 2}, {3}, {3}}, {{"training", true}}}, {{{2, 3, 4}, {3}, {3}, {3}, {3}}}}},
      {.name = "group_norm",
       .most_operands = 3,
       .attributes = {{"num_groups", Attribute::integer}, eps},
       .accepts = Accepts::real,
       .expand = group_normalised,
       .examples = {{{{2, 4, 3}, {4}, {4}}, {{"num_groups", 2}}}, {{{2, 5}}, {{"num_groups", 1}}}}},
      {.name = "instance_norm",
       .most_operands = 3,
       .attributes = {eps},
       .accepts = Accepts::real,
       .expand = instance_normalised,
       .examples = {{{{2, 3, 5}, {3}, {3}}}, {{{1, 2, 3, 4}}}}},
      {.name = "embedding",
       .fewest_operands = 2,
       .most_operands = 2,
       .attributes = {{"padding_idx", Attribute::integer, Attr()}},
       .accepts = Accepts::real,
       .roles = {Role::index},
       .indexed_extent = [](const std::vector<Shape>& shapes) { return shapes[1].empty() ? 0 : shapes[1][0]; },
       .rounding = Rounding::none,
       .access = always<Access::part>,
       .expand = looked_up,
       .examples = {{{{2, 3}, {5, 4}}, {}, {{0, Tensor({Dtype::int64, {2, 3}}, {4, 0, 2, 2, 1, 4})}}},
                    {{{3}, {4, 2}}, {{"padding_idx", 1}}, {{0, Tensor({Dtype::int64, {3}}, {1, 0, 3})}}}}},
  };
}

}  // namespace assay
