#include "base/lists.h"
#include "ops/families.h"
#include "ops/rules.h"
#include "ops/windows.h"

namespace assay {
namespace {

// The operands of a convolution or of its transpose, with a batch axis.
struct Convolution {
  Term x;
  Term weight;
  Index groups;
  Shape kernel;
  std::vector<Window> windows;

  Convolution(const Terms& in, const Attrs& attrs, Index axes)
      : x(in[0]), weight(in[1]), groups(attrs["groups"].integer()) {
    require_images(x, axes);
    if (weight.rank() != axes + 2 || element_count(weight.shape()) == 0)
      throw InputError("the weight needs rank {} and some elements, not shape {}", axes + 2, describe(weight.shape()));
    if (groups < 1 || weight.extent(0) % groups != 0)
      throw InputError("{} channels do not fall into {} groups", weight.extent(0), groups);
    if (x.rank() == axes + 1) x = x.reshaped(joined({1}, x.shape()));
    kernel = pick(weight.shape(), axes_between(2, axes + 2));
    windows = windows_of(kernel, attrs);
  }

  void require_channels(Index wanted) const {
    if (x.extent(1) != wanted) throw InputError("the weight takes {} channels, not {}", wanted, x.extent(1));
  }
};

// Adds the bias, and drops a batch axis that the operand did not have.
Terms with_channel_bias(Term y, const Terms& in) {
  if (in.size() > 2 && in[2].shape() != Shape{y.extent(1)})
    throw InputError("the bias must have shape [{}], not {}", y.extent(1), describe(in[2].shape()));
  if (in.size() > 2) y = y + in[2].along(1, y.rank());
  return {y.rank() > in[0].rank() ? y.apply("squeeze", {{"dim", 0}}) : y};
}

template <Index Count>
Terms convolved(const Terms& in, const Attrs& attrs) {
  const Convolution use(in, attrs, Count);
  use.require_channels(use.weight.extent(1) * use.groups);
  const Term patches = unfolded(use.x, use.windows, 0);
  const Axes outer = axes_between(2, 2 + Count);
  const Shape positions = pick(patches.shape(), outer);
  const Index batch = use.x.extent(0);
  const Index channels = use.weight.extent(0);
  const Index terms = use.weight.extent(1) * element_count(use.kernel);
  // The batch joins the positions, so that each group takes one large product.
  const Term columns =
      patches.permuted(joined(joined({1}, axes_between(2 + Count, patches.rank())), joined({0}, outer)))
          .reshaped({use.groups, terms, batch * element_count(positions)});
  const Term y = use.weight.reshaped({use.groups, channels / use.groups, terms}).with("matmul", {columns});
  return with_channel_bias(y.reshaped(joined({channels, batch}, positions)).permuted(joined({1, 0}, outer)), in);
}

// Adds up the products along an axis that runs over the kernel, and within that over the operand's `extent` positions.
Term overlapped(const Term& products, Index axis, const Window& window, Index extent, Index output_padding) {
  if (output_padding >= std::max(window.stride, window.dilation))
    throw InputError("output_padding must be below the stride or the dilation");
  Shape shape = products.shape();
  shape[axis] = (extent - 1) * window.stride + window.span() + output_padding;
  if (extent == 0 || shape[axis] <= 2 * window.padding) throw InputError("the result would be empty");
  const Term places = products.list(strided_offsets({window.size, extent}, {window.dilation, window.stride}));
  return products.filled(shape, 0)
      .with("index_add", {places, products}, {{"dim", axis}})
      .narrowed(axis, window.padding, shape[axis] - 2 * window.padding);
}

template <Index Count>
Terms convolved_back(const Terms& in, const Attrs& attrs) {
  const Convolution use(in, attrs, Count);
  use.require_channels(use.weight.extent(0));
  const Shape positions = pick(use.x.shape(), axes_between(2, 2 + Count));
  const Index members = use.weight.extent(0) / use.groups;
  const Index batch = use.x.extent(0);
  Shape shape{batch, use.weight.extent(1) * use.groups};
  const Term columns = use.x.permuted(joined({1, 0}, axes_between(2, 2 + Count)))
                           .reshaped({use.groups, members, batch * element_count(positions)});
  Term y = use.weight.reshaped({use.groups, members, -1})
               .permuted({0, 2, 1})
               .with("matmul", {columns})
               .reshaped(joined(joined({shape[1]}, use.kernel), joined({batch}, positions)));
  Axes paired{1 + Count, 0};
  for (Index k = 0; k < Count; ++k) {
    paired.insert(paired.end(), {1 + k, 2 + Count + k});
    shape.push_back(use.kernel[k] * positions[k]);
  }
  y = y.permuted(paired).reshaped(shape);
  const Indices output_padding = per_axis(attrs, "output_padding", Count, 0);
  for (Index k = 0; k < Count; ++k) y = overlapped(y, 2 + k, use.windows[k], positions[k], output_padding[k]);
  return with_channel_bias(y, in);
}

template <Index Count>
std::vector<Op> convolutions() {
  const Attribute stride{"stride", Attribute::integers, 1};
  const Attribute padding{"padding", Attribute::integers, 0};
  const Attribute dilation{"dilation", Attribute::integers, 1};
  const Attribute groups{"groups", Attribute::integer, 1};
  const auto image = [](const Shape& front) { return joined(front, pick({7, 3, 1}, counting(Count))); };
  const auto small_image = [](const Shape& front) { return joined(front, pick({5, 2, 2}, counting(Count))); };
  const auto kernel = [](const Shape& front) { return joined(front, pick({3, 2, 1}, counting(Count))); };
  return {
      {.name = fmt::format("conv{}d", Count),
       .fewest_operands = 2,
       .most_operands = 3,
       .attributes = {stride, padding, dilation, groups},
       .expand = convolved<Count>,
       .examples = {{{image({1, 2}), kernel({4, 2}), {4}}, {{"stride", 2}, {"padding", 1}}},
                    {{image({2}), kernel({2, 1})}, {{"groups", 2}, {"dilation", 2}}}}},
      {.name = fmt::format("conv_transpose{}d", Count),
       .fewest_operands = 2,
       .most_operands = 3,
       .attributes = {stride, padding, {"output_padding", Attribute::integers, 0}, groups, dilation},
       .expand = convolved_back<Count>,
       .examples = {{{small_image({1, 4}), kernel({4, 2}), {2}},
                     {{"stride", 2}, {"padding", 1}, {"output_padding", 1}}},
                    {{small_image({2}), kernel({2, 1})}, {{"groups", 2}, {"dilation", 2}}}}},
  };
}

}  // namespace

std::vector<Op> convolution_ops() { return concatenated({convolutions<1>(), convolutions<2>(), convolutions<3>()}); }

}  // namespace assay
