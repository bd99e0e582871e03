#include "fuzz/op_forms.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "ops/rules.h"

namespace assay {
namespace {

std::vector<Shape> broadcasting_shapes(std::size_t count, Sizes& sizes) {
  Random& random = sizes.random();
  // Four vectors of four, and a tail.
  if (sizes.scale() == Scale::generic) return {count, Shape{17}};
  if (sizes.is_stretching()) return {count, Shape{sizes.next()}};
  Shape full(random.choice(std::array{0, 1, 1, 1, 1, 2, 2, 3}));
  for (Index& size : full) size = &size == &full.back() ? sizes.next(true) : sizes.batch();
  // A short vector is often lengthened, since so few values would waste a compilation.
  if (full.size() == 1 && full[0] > 0 && full[0] < 7 && random.chance(0.6)) full[0] = 17;
  std::vector<Shape> shapes(count, full);
  for (Shape& shape : shapes) {
    if (count == 1 || random.chance(0.7)) continue;
    for (Index& size : shape) size = random.chance(0.3) ? 1 : size;
    shape.erase(shape.begin(), shape.begin() + random.below(std::ssize(shape) + 1));
  }
  return shapes;
}

// The example's pattern of equal sizes, with other sizes in it.
std::vector<Shape> resized_shapes(const Op& op, const Example& example, Attrs& attrs, Sizes& sizes) {
  Random& random = sizes.random();
  std::map<Index, Index> replacements{{1, 1}, {-1, -1}};
  const auto resized = [&](Shape shape) {
    for (Index& size : shape) {
      const bool is_batch = op.cost != nullptr && shape.size() > 2 && &size == shape.data();
      if (!replacements.contains(size))
        replacements[size] =
            is_batch && !sizes.is_stretching() ? sizes.batch() : sizes.next(size == example.shapes[0].back());
      size = replacements[size];
    }
    return shape;
  };
  // Sometimes the example's own shapes are kept, since resizing breaks other ties between sizes, such as a product.
  if (!sizes.is_stretching() && random.chance(sizes.scale() == Scale::generic ? 0.01 : 0.05)) return example.shapes;
  std::vector<Shape> shapes = mapped(example.shapes, resized);
  if (attrs.contains("shape")) attrs.set("shape", resized(attrs["shape"].integers()));
  if (sizes.is_stretching()) return shapes;
  if (random.chance(0.15)) {
    const Index batch = sizes.batch();
    for (Shape& shape : shapes) {
      if (random.chance(0.8)) shape.insert(shape.begin(), random.chance(0.9) ? batch : 1);
    }
  } else if (random.chance(0.15) && !shapes[0].empty()) {
    shapes[0].erase(shapes[0].begin());
  }
  return shapes;
}

Attr drawn_axes(const Attribute& attribute, const Attr& example, Index rank, Random& random) {
  Axes axes = random.permutation(rank);
  for (Index& axis : axes) axis -= random.chance(0.3) ? rank : 0;
  if (attribute.kind == Attribute::integer) return axes[0];
  const bool keeps_count = !example.is_null() && random.chance(0.7);
  axes.resize(keeps_count ? std::min(std::ssize(example.integers()), rank) : 1 + random.below(rank));
  return axes;
}

// Numbers change together, which keeps a lower bound below an upper one.
void vary_attributes(const Op& op, Attrs& attrs, Index rank, Random& random) {
  const Attrs usual = complete(attrs, op.attributes);
  const double factor = random.choice(std::array{1.0, 1.0, 1.0, 0.5, 2.0});
  for (const Attribute& attribute : op.attributes) {
    const Attr& value = usual[attribute.name];
    if (attribute.kind == Attribute::number && !value.is_null() && factor != 1) {
      attrs.set(attribute.name, value.number() * factor);
    } else if (random.chance(0.6) || attribute.name == "vector") {
      continue;
    } else if (attribute.kind == Attribute::flag) {
      attrs.set(attribute.name, random.chance(0.5));
    } else if (!attribute.choices.empty()) {
      attrs.set(attribute.name, random.choice(attribute.choices));
    } else if (attribute.name.starts_with("dim") && rank > 0) {
      attrs.set(attribute.name, drawn_axes(attribute, value, rank, random));
    } else if (attribute.kind == Attribute::integer && !value.is_null()) {
      attrs.set(attribute.name, value.integer() + random.below(5) - 2);
    } else if (attribute.kind == Attribute::integers && !value.is_null() && is_composite(op)) {
      attrs.set(attribute.name, mapped(value.integers(), [&](Index each) { return each + random.below(4) - 1; }));
    }
  }
}

Tensor drawn_auxiliary(Role role, const Shape& shape, const Call& call, const std::vector<Shape>& shapes,
                       Random& random) {
  Index extent = 2;
  if (role == Role::index && call.op->indexed_extent != nullptr) {
    extent = call.op->indexed_extent(shapes);
  } else if (role == Role::index) {
    const Shape& indexed = shapes[0];
    const Index axis = complete(call.attrs, call.op->attributes)["dim"].integer();
    extent = indexed.empty() ? 1 : indexed[normal_axis(axis, std::ssize(indexed))];
  }
  Tensor tensor({dtype_of(role), shape});
  for (Index i = 0; i < tensor.size(); ++i) {
    if (extent == 0 || (role == Role::pivots && shape.empty())) throw InputError("there is nothing to index");
    const Index row = role == Role::pivots ? i % shape.back() : 0;
    const Index value = role == Role::pivots ? row + 1 + random.below(shape.back() - row) : random.below(extent);
    tensor.set(i, static_cast<double>(value));
  }
  return tensor;
}

}  // namespace

std::vector<Tensor> inputs_for(const Call& call, Dtype dtype, const std::vector<Shape>& shapes, Random& random) {
  std::vector<Tensor> inputs;
  for (const Shape& shape : shapes) {
    // The data of a logical op are drawn here too, since only floating inputs are filled later.
    const Role declared = role_of(*call.op, inputs.size());
    Role role = declared == Role::data && dtype == Dtype::boolean ? Role::mask : declared;
    if (role == Role::mask_or_data) role = random.chance(0.5) ? Role::mask : Role::data;
    inputs.push_back(role == Role::data ? Tensor({dtype, shape}) : drawn_auxiliary(role, shape, call, shapes, random));
  }
  return inputs;
}

Sketch op_sketch(const Op& op, const Example& example, Dtype dtype, Sizes& sizes) {
  Random& random = sizes.random();
  Call call{&op, example.attrs};
  const std::vector<Shape> shapes = broadcasts_freely(op) ? broadcasting_shapes(example.shapes.size(), sizes)
                                                          : resized_shapes(op, example, call.attrs, sizes);
  vary_attributes(op, call.attrs, std::ssize(shapes[0]), random);
  constexpr Index most = 1 << 21;
  if (std::ranges::any_of(shapes, [](const Shape& shape) { return element_count(shape) > most; }))
    throw InputError("too large");
  // GCC 14 destroys a member in bare braces twice if a later one throws.
  return {Form{.calls = {call}}, inputs_for(call, dtype, shapes, random)};
}

Index free_axes(const Op& op, const Example& example) {
  std::set<Index> sizes;
  for (const Shape& shape : example.shapes) sizes.insert(shape.begin(), shape.end());
  sizes.erase(1);
  return broadcasts_freely(op) ? 1 : std::ssize(sizes);
}

std::optional<Number> drawn_number(const Call& call, std::size_t count, Random& random) {
  const Op& op = *call.op;
  if (!broadcasts_freely(op) || count < 2 || op.accepts == Accepts::boolean) return std::nullopt;
  // The last operand is the commonest, as in `x ** 2`.
  const auto last = static_cast<int>(count) - 1;
  const int position = random.chance(0.7) ? last : static_cast<int>(random.below(last));
  if (role_of(op, position) != Role::data) return std::nullopt;
  // Libraries have paths of their own for most of these.
  const double value = random.choice(std::array{2.0, 2.0, 3.0, 0.5, 1.0, 0.0, -1.0, -2.0, -0.5, 0.1, 1.7, 10.0});
  const Domain domain = domain_of(op, position, call.attrs);
  return Number{position, value < domain.low || value > domain.high ? -value : value};
}

void make_an_operand_a_number(Sketch& sketch, Random& random) {
  Call& call = sketch.form.calls[0];
  call.number = drawn_number(call, sketch.inputs.size(), random);
  if (call.number) sketch.inputs.erase(sketch.inputs.begin() + call.number->position);
}

Call kernel_call(const Op& op, Attrs attrs) {
  for (const Attribute& attribute : op.attributes) {
    if (attribute.fallback || attrs.contains(attribute.name)) continue;
    if (attribute.name == "dim") attrs.set("dim", -1);
    if (attribute.name == "normalized_shape") attrs.set("normalized_shape", 1);
  }
  within(op.name, [&] { complete(attrs, op.attributes); });
  return {&op, std::move(attrs)};
}

}  // namespace assay
