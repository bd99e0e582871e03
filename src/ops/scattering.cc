#include <numeric>

#include "base/lists.h"
#include "ops/composite.h"
#include "ops/families.h"
#include "ops/lookup.h"

namespace assay {
namespace {

// What becomes of the elements that meet in one place. After the first, they are the choices of `reduce`.
enum class Merging : std::uint8_t { replace, sum, prod, mean, amax, amin };
const std::vector<std::string>& merging_names() {
  static const std::vector<std::string> names{"sum", "prod", "mean", "amax", "amin"};
  return names;
}

template <class S>
S merged(const Lane<S>& lane, const std::vector<S>& terms, Merging merging) {
  if (merging == Merging::replace) {
    // The judge adds this attribute to try each write in turn.
    if (terms.size() > 1 && lane.attrs.contains("passed_over"))
      return terms.rbegin()[lane.attrs["passed_over"].integer() % std::ssize(terms)];
    const bool is_free = lane.perturbation.kind() == Perturbation::spread && terms.size() > 1;
    return is_free ? lane.perturbation.random().choice(terms) : terms.back();
  }
  if (merging == Merging::sum || merging == Merging::mean) {
    Sum<S> sum = lane.sum();
    for (const S& term : terms) sum.add(term);
    const S total = sum.result();
    return merging == Merging::mean ? S(total / static_cast<double>(terms.size())) : total;
  }
  S result = terms[0];
  for (const S& term : std::span(terms).subspan(1)) {
    if constexpr (Real<S>) {
      if (merging != Merging::prod) result = merging == Merging::amax ? larger(result, term) : smaller(result, term);
    }
    if (merging == Merging::prod) lane.round(result *= term);
  }
  return result;
}

// Merges the elements of the third operand at `sources` into the first at `places`.
template <class S>
void merge_into(Lane<S>& lane, const Indices& places, const Indices& sources, Merging merging, bool includes_own) {
  Indices ends(lane.in[0].size() + 1);
  for (const Index place : places) ++ends[place + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  Indices by_place(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) by_place[ends[places[i]]++] = sources[i];
  lane.out[0].data = std::move(lane.in[0].data);
  std::vector<S> terms;
  for (Index place = 0, next = 0; place < lane.out[0].size(); ++place) {
    if (next == ends[place]) continue;
    terms.assign(includes_own ? 1 : 0, lane.out[0][place]);
    for (; next < ends[place]; ++next) terms.push_back(lane.in[2][by_place[next]]);
    lane.out[0][place] = merged(lane, terms, merging);
  }
}

template <class S>
void scatter_elements(Lane<S>& lane) {
  const bool reduces = lane.attrs.contains("reduce");
  const auto choice =
      reduces ? std::ranges::find(merging_names(), lane.attrs["reduce"].text()) - merging_names().begin() : -1;
  merge_into(lane, indexed_places(lane), strided_offsets(lane.in[1].shape, row_major_strides(lane.in[2].shape)),
             static_cast<Merging>(choice + 1), reduces && lane.attrs["include_self"].flag());
}

template <class S>
void scatter_slices(Lane<S>& lane, Merging merging) {
  const Indices places =
      mapped(lane.in[1].data, [&](const S& index) { return checked_index(index, lane.in[0].size()); });
  merge_into(lane, places, counting(std::ssize(places)), merging, merging == Merging::sum);
}

// Transposed convolutions spend most of their time here, so the commonest replays add in place.
template <class S>
void add_slices(Lane<S>& lane) {
  const Perturbation::Kind kind = lane.perturbation.kind();
  if (WideScalar<S> || kind > Perturbation::spread) return scatter_slices(lane, Merging::sum);
  const Dtype dtype = lane.signature.operands[0].dtype;
  const double noise = kind == Perturbation::spread && is_floating(dtype) ? accumulator_epsilon(dtype) : 0;
  const Index extent = lane.in[0].size();
  std::swap(lane.out[0].data, lane.in[0].data);
  for (Index i = 0; i < lane.in[1].size(); ++i) {
    S& total = lane.out[0][checked_index(lane.in[1][i], extent)];
    total += lane.in[2][i];
    if (noise > 0) lane.perturbation.jitter(total, noise);
  }
}

void transpose_slices(AnyLane any, const std::vector<bool>& /*varies*/) {
  const auto transpose = [](auto* lane) {
    for (Index i = 0; i < lane->in[1].size(); ++i)
      lane->in[2][i] = lane->out[0][checked_index(lane->in[1][i], lane->out[0].size())];
    lane->in[0].data = lane->out[0].data;
  };
  if (auto* const* lane = std::get_if<Lane<double>*>(&any)) return transpose(*lane);
  transpose(std::get<Lane<Complex<double>>*>(any));
}

void scatter_rule(Signature& signature) {
  const Index axis = lookup_axis(signature);
  const TensorType& x = signature.operands[0];
  const Shape& index = signature.operands[1].shape;
  const Shape& source = signature.operands[2].shape;
  const auto is_too_long = [&](Index k) { return index[k] > source[k] || (k != axis && index[k] > x.shape[k]); };
  if (index.size() != x.shape.size() || index.size() != source.size() ||
      std::ranges::any_of(counting(x.rank()), is_too_long)) {
    throw InputError("an index of shape {} does not fit shapes {} and {}", describe(index), describe(x.shape),
                     describe(source));
  }
  if (const Attr& reduce = signature.attrs["reduce"]; !reduce.is_null()) {
    if (reduce.text() == "mean" ? !is_floating(x.dtype) : reduce.text().starts_with("am") && is_complex(x.dtype))
      throw InputError("cannot take the {} of {}", reduce.text(), name_of(x.dtype));
  }
  signature.results = {x};
}

void slices_rule(Signature& signature) {
  const Index axis = lookup_axis(signature);
  Shape wanted = signature.operands[0].shape;
  if (signature.operands[1].rank() != 1) throw InputError("the index must have rank 1");
  wanted[axis] = signature.operands[1].shape[0];
  if (signature.operands[2].shape != wanted)
    throw InputError("the source must have shape {}, not {}", describe(wanted), describe(signature.operands[2].shape));
  signature.results = {signature.operands[0]};
}

Terms filled_slices(const Terms& in, const Attrs& attrs) {
  Shape shape = in[0].shape();
  const Index axis = normal_axis(attrs["dim"].integer(), in[0].rank());
  if (!shape.empty()) shape[axis] = in[1].extent(0);
  return {in[0].with("index_copy", {in[1], in[0].filled(shape, attrs["value"].number())}, {{"dim", axis}})};
}

Op writing_op(Op op, const Shape& source, const Tensor& index, Attrs attrs = {}) {
  op.fewest_operands = op.most_operands = source.empty() ? 2 : 3;
  op.attributes.insert(op.attributes.begin(), {"dim", Attribute::integer});
  op.accepts = op.rounding == Rounding::none ? Accepts::everything : Accepts::numbers;
  op.roles = {Role::data, Role::index};
  attrs.set("dim", 1);
  Example example{{{2, 4}, index.shape(), source}, std::move(attrs), {{1, index}}};
  example.shapes.resize(op.most_operands);
  op.examples = {example};
  return op;
}

}  // namespace

std::vector<Op> scattering_ops() {
  const auto by_elements = lanewise(whole_tensors, [](auto& lane) { scatter_elements(lane); });
  const Tensor meeting({Dtype::int64, {2, 3}}, {3, 0, 3, 1, 2, 0});
  const Tensor apart({Dtype::int64, {3}}, {2, 0, 3});
  Op reducing = writing_op(
      {.name = "scatter_reduce",
       .attributes = {{"reduce", Attribute::choice, {}, merging_names()}, {"include_self", Attribute::flag, true}},
       .shape_rule = scatter_rule,
       .reference = by_elements},
      {2, 3}, meeting, {{"reduce", "amax"}});
  for (const char* reduce : {"mean", "prod"}) {
    reducing.examples.push_back(reducing.examples[0]);
    reducing.examples.back().attrs.set("reduce", reduce);
  }
  return {
      reducing,
      writing_op({.name = "scatter",
                  .shape_rule = scatter_rule,
                  .rounding = Rounding::none,
                  .has_free_ties = true,
                  .reference = by_elements},
                 {2, 3}, Tensor({Dtype::int64, {2, 3}}, {3, 0, 1, 1, 2, 0})),
      writing_op({.name = "scatter_add",
                  .on_whole = OnWhole::keeps,
                  .expand =
                      [](const Terms& in, const Attrs& attrs) {
                        return Terms{
                            in[0].with("scatter_reduce", {in[1], in[2]}, {{"dim", attrs["dim"]}, {"reduce", "sum"}})};
                      }},
                 {2, 3}, meeting),
      writing_op({.name = "index_add",
                  .on_whole = OnWhole::keeps,
                  .shape_rule = slices_rule,
                  .reference = lanewise(along_indexed_axis, [](auto& lane) { add_slices(lane); },
                                        {.transpose = transpose_slices})},
                 {2, 3}, Tensor({Dtype::int64, {3}}, {2, 0, 2})),
      writing_op(
          {.name = "index_copy",
           .shape_rule = slices_rule,
           .rounding = Rounding::none,
           .has_free_ties = true,
           .reference = lanewise(along_indexed_axis, [](auto& lane) { scatter_slices(lane, Merging::replace); })},
          {2, 3}, apart),
      writing_op({.name = "index_fill",
                  .attributes = {{"value", Attribute::number}},
                  .rounding = Rounding::none,
                  .expand = filled_slices},
                 {}, apart, {{"value", 1.5}}),
  };
}

}  // namespace assay
