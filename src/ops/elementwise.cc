#include "ops/elementwise.h"

#include <algorithm>
#include <numeric>

#include "ops/lane_step.h"
#include "ops/textbook.h"

namespace assay {
namespace {

Parameters parameters_of(const Op& op, const Attrs& attrs) {
  Parameters parameters;
  for (const Attribute& attribute : op.attributes) {
    const Attr& value = attrs[attribute.name];
    if (value.is_text()) {
      const auto position = std::ranges::find(attribute.choices, value.text()) - attribute.choices.begin();
      parameters.push_back(static_cast<double>(position));
    } else {
      parameters.push_back(value.is_null() ? not_a_number : value.number());
    }
  }
  return parameters;
}

// The elements of a lane, with their tape, fit in the first caches.
constexpr Index run_length = 1024;

// Writes the offsets of a strided view's elements, from the one numbered `first` on.
void fill_offsets(const Shape& shape, const Indices& strides, Index first, Indices& offsets) {
  Indices position = unravel(first, shape);
  const std::size_t last = shape.size() - 1;
  for (Index done = 0; done < std::ssize(offsets);) {
    const Index start = std::inner_product(position.begin(), position.end(), strides.begin(), Index{0});
    const Index count = std::min(shape[last] - position[last], std::ssize(offsets) - done);
    for (Index i = 0; i < count; ++i) offsets[done++] = start + i * strides[last];
    position[last] += count;
    for (std::size_t axis = last; axis > 0 && position[axis] == shape[axis]; --axis) {
      position[axis] = 0;
      ++position[axis - 1];
    }
  }
}

class ElementwiseStep : public LaneStep {
 public:
  ElementwiseStep(ForEachScalar<RunFunction> functions, const Op& op, const Signature& signature, Alignment alignment)
      : LaneStep(op, signature),
        functions_(std::move(functions)),
        parameters_(parameters_of(op, signature.attrs)),
        result_(signature.results[0]),
        size_(element_count(result_.shape)),
        is_aligned_(alignment != nullptr),
        multiplies_parts_(op.textbook.multiplies_parts && is_complex(result_.dtype)),
        loss_(op.textbook.loss) {
    for (std::size_t i = 0; i < signature.operands.size(); ++i) {
      const Shape shape = alignment != nullptr ? alignment(signature)[i] : signature.operands[i].shape;
      strides_.push_back(element_count(shape) == size_ ? Indices() : broadcast_strides(shape, result_.shape));
    }
  }

  std::vector<Indices> link(const std::vector<const Indices*>& operands, Groups& groups) const override {
    Indices result(size_, Groups::none);
    Indices scratch;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const Places places = places_of(k, 0, size_, scratch);
      for (Index i = 0; i < size_; ++i) result[i] = groups.merge(result[i], (*operands[k])[places[i]]);
    }
    return {std::move(result)};
  }

  [[nodiscard]] AxisLabels axis_labels() const override {
    AxisLabels labels(signature());
    if (is_aligned_) return labels;
    labels.results[0] = counting(result_.rank());
    for (Indices& axes : labels.operands) std::iota(axes.begin(), axes.end(), result_.rank() - std::ssize(axes));
    return labels;
  }

 private:
  [[nodiscard]] Index lane_count() const override { return (size_ + run_length - 1) / run_length; }
  [[nodiscard]] Index reads_of(std::size_t /*operand*/) const override { return size_; }

  [[nodiscard]] Places result_places(std::size_t /*result*/, Index lane) const override {
    return {lane * run_length, std::min(run_length, size_ - lane * run_length)};
  }

  Places operand_places(std::size_t operand, Index lane, Indices& scratch) const override {
    const Places run = result_places(0, lane);
    return places_of(operand, run.start, run.count, scratch);
  }

  Places places_of(std::size_t operand, Index first, Index count, Indices& scratch) const {
    if (strides_[operand].empty() || count == 0) return {first, count};
    scratch.resize(count);
    fill_offsets(result_.shape, strides_[operand], first, scratch);
    return {0, count, scratch.data()};
  }

  void compute(AnyLane any) const override {
    std::visit(
        [&]<class S>(Lane<S>* lane) {
          std::array<const S*, 3> starts{};
          // A formula ignores an optional operand that is absent, but is still given its elements.
          for (std::size_t k = 0; k < starts.size(); ++k)
            starts.at(k) = lane->in[k < lane->in.size() ? k : 0].data.data();
          std::vector<S> rounded;
          if (multiplies_parts_ && lane->perturbation.kind() == Perturbation::textbook) {
            rounded.assign(lane->in[0].data.begin(), lane->in[0].data.end());
            for (S& x : rounded) lane->perturbation.jitter(x, accumulator_epsilon(result_.dtype));
            starts[0] = rounded.data();
          }
          std::get<RunFunction<S>>(functions_)(starts, parameters_, lane->out[0].data);
          if (lane->perturbation.kind() != Perturbation::textbook || loss_ == nullptr || !is_floating(result_.dtype))
            return;
          for (Index i = 0; i < lane->out[0].size(); ++i) add_slip(*lane, i);
        },
        any);
  }

  template <class S>
  void add_slip(Lane<S>& lane, Index element) const {
    S& result = lane.out[0][element];
    Site site{.x = to_extended(lane.in[0][element]),
              .y = to_extended(result),
              .is_planar = !Real<S> || lane.in.size() > 1,
              .size = 0,
              .parameters = &parameters_,
              .stored = epsilon(result_.dtype),
              .working = accumulator_epsilon(result_.dtype),
              .smallest = smallest_normal(accumulator_dtype(result_.dtype))};
    S along{};
    for (const Dense<S>& operand : lane.in) {
      site.size = std::max<Extended>(site.size, std::abs(to_extended(operand[element])));
      const double sign = lane.perturbation.random().sign();
      along += lane.perturbation.offset(operand[element]) * sign;
    }
    std::array<Extended, 4> losses{};
    const int orders = WideScalar<S> ? 4 : TapedScalar<S> ? 2 : 1;
    for (int order = 0; order < orders; ++order) losses.at(order) = loss_(site, order);
    const S slip = lane.perturbation.slip(along, losses);
    if (TapedScalar<S> || !is_zero(slip)) result += slip;
  }

  ForEachScalar<RunFunction> functions_;
  Parameters parameters_;
  TensorType result_;
  Index size_;
  bool is_aligned_;
  bool multiplies_parts_;
  decltype(Textbook::loss) loss_;
  // Empty for an operand that is not broadcast.
  std::vector<Indices> strides_;
};

class ElementwiseKernel : public Kernel {
 public:
  ElementwiseKernel(ForEachScalar<RunFunction> functions, Alignment alignment)
      : functions_(std::move(functions)), alignment_(alignment) {}

  [[nodiscard]] std::unique_ptr<Step> prepare(const Op& op, const Signature& signature) const override {
    return std::make_unique<ElementwiseStep>(functions_, op, signature, alignment_);
  }

  [[nodiscard]] bool broadcasts_freely() const override { return alignment_ == nullptr; }

 private:
  ForEachScalar<RunFunction> functions_;
  Alignment alignment_;
};

}  // namespace

std::shared_ptr<const Kernel> elementwise_kernel(ForEachScalar<RunFunction> functions, Alignment alignment) {
  return std::make_shared<ElementwiseKernel>(functions, alignment);
}

void same_dtype(Signature& signature) {
  TensorType result{signature.operands.back().dtype};
  for (const TensorType& operand : signature.operands) result.shape = broadcast(result.shape, operand.shape);
  signature.results = {result};
}

void real_result(Signature& signature) {
  same_dtype(signature);
  signature.results[0].dtype = real_dtype(signature.results[0].dtype);
}

void complex_result(Signature& signature) {
  same_dtype(signature);
  signature.results[0].dtype = complex_dtype(signature.results[0].dtype);
}

void boolean_result(Signature& signature) {
  same_dtype(signature);
  signature.results[0].dtype = Dtype::boolean;
}

Op elementwise_op(Op op, int arity, std::shared_ptr<const Kernel> kernel) {
  op.fewest_operands = op.most_operands = arity;
  op.reference = std::move(kernel);
  if (op.shape_rule == nullptr) op.shape_rule = same_dtype;
  if (op.examples.empty()) op.examples.emplace_back();
  // 19 elements fill a vector register and leave a remainder.
  for (Example& example : op.examples) {
    if (example.shapes.empty())
      example.shapes = arity == 1 ? std::vector<Shape>{{19}} : std::vector<Shape>{{2, 19}, {19}};
  }
  return op;
}

}  // namespace assay
