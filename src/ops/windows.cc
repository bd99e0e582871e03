#include "ops/windows.h"

#include "base/error.h"

namespace assay {

Index Window::count(Index extent) const {
  const Index room = extent + 2 * padding - span() + (rounds_up ? stride - 1 : 0);
  if (extent == 0 || size == 0 || room < 0)
    throw InputError("a window of {} does not fit an axis of {} with padding {}", span(), extent, padding);
  const Index last = room / stride;
  // As in PyTorch, no window starts in the padding at the end.
  return rounds_up && last * stride >= extent + padding ? last : last + 1;
}

std::vector<Window> windows_of(const Indices& sizes, const Attrs& attrs) {
  const Index count = std::ssize(sizes);
  const Indices strides = attrs["stride"].is_null() ? sizes : per_axis(attrs, "stride", count, 1);
  const Indices paddings = per_axis(attrs, "padding", count, 0);
  const Indices dilations = attrs.contains("dilation") ? per_axis(attrs, "dilation", count, 1) : Indices(count, 1);
  const bool rounds_up = attrs.contains("ceil_mode") && attrs["ceil_mode"].flag();
  std::vector<Window> windows(count);
  for (Index k = 0; k < count; ++k) windows[k] = {sizes[k], strides[k], paddings[k], dilations[k], rounds_up};
  return windows;
}

Term unfolded(Term x, const std::vector<Window>& windows, double padding_value) {
  Index axis = x.rank() - std::ssize(windows);
  for (const Window& window : windows) {
    const Index extent = x.extent(axis);
    const Index reach = (window.count(extent) - 1) * window.stride + window.span();
    const auto padding = [&](Index length) {
      Shape shape = x.shape();
      shape[axis] = length;
      return x.filled(shape, padding_value);
    };
    const Index after = reach - extent - window.padding;
    if (after > 0) x = x.with("cat", {padding(after)}, {{"dim", axis}});
    if (window.padding > 0) x = padding(window.padding).with("cat", {x}, {{"dim", axis}});
    ++axis;
  }
  // All padding comes first, while the tensor is still small.
  axis -= std::ssize(windows);
  for (const Window& window : windows) {
    x = x.apply("unfold", {{"dimension", axis++}, {"size", window.span()}, {"step", window.stride}});
    if (window.dilation > 1) x = x.apply("slice", {{"dim", -1}, {"step", window.dilation}});
  }
  return x;
}

void require_images(const Term& x, Index axes) {
  if (x.rank() != axes + 1 && x.rank() != axes + 2)
    throw InputError("needs an operand of rank {} or {}, not shape {}", axes + 1, axes + 2, describe(x.shape()));
}

}  // namespace assay
