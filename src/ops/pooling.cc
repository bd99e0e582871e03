#include "base/lists.h"
#include "ops/families.h"
#include "ops/rules.h"
#include "ops/windows.h"

namespace assay {
namespace {

std::vector<Window> pooling_windows(const Term& x, const Attrs& attrs, Index axes) {
  require_images(x, axes);
  if (x.extent(-axes - 1) == 0) throw InputError("needs a channel");
  std::vector<Window> windows = windows_of(per_axis(attrs, "kernel_size", axes, 1), attrs);
  for (const Window& window : windows) {
    if (2 * window.padding > window.size) throw InputError("the padding must be at most half the kernel");
  }
  return windows;
}

Term over_insides(std::string_view reduction, const Term& patches, Index axes) {
  return patches.apply(reduction, {{"dim", axes_between(patches.rank() - axes, patches.rank())}});
}

// Turns the means of windows of `size` along an axis into means over those counts.
Term recounted(const Term& means, Index axis, Index size, const Indices& counts) {
  if (std::ranges::count(counts, size) == std::ssize(counts)) return means;
  const Term each = means.list(counts, Dtype::float64);
  return means * (each.number(static_cast<double>(size)) / each).to(means.dtype()).along(axis, means.rank());
}

template <Index Count>
Terms max_pooled(const Terms& in, const Attrs& attrs) {
  constexpr double lowest = -std::numeric_limits<double>::infinity();
  return {over_insides("amax", unfolded(in[0], pooling_windows(in[0], attrs, Count), lowest), Count)};
}

template <Index Count>
Terms average_pooled(const Terms& in, const Attrs& attrs) {
  const std::vector<Window> windows = pooling_windows(in[0], attrs, Count);
  // PyTorch lets the padding make up for a short axis in one and two dimensions only.
  for (Index axis = 0; Count == 3 && axis < Count; ++axis) {
    if (in[0].extent(axis - Count) < windows[axis].size) throw InputError("an axis is shorter than the kernel");
  }
  Term y = over_insides("mean", unfolded(in[0], windows, 0), Count);
  if (const Attr& divisor = attrs["divisor_override"]; !divisor.is_null()) {
    if (divisor.integer() == 0) throw InputError("the divisor must not be zero");
    return {y * static_cast<double>(element_count(mapped(windows, &Window::size))) / divisor.number()};
  }
  Index axis = y.rank() - Count;
  for (const Window& window : windows) {
    const Index margin = attrs["count_include_pad"].flag() ? window.padding : 0;
    const auto counted = [&](Index position) {
      const Index start = position * window.stride - window.padding;
      return std::min(start + window.size, in[0].extent(axis) + margin) - std::max(start, -margin);
    };
    y = recounted(y, axis, window.size, mapped(counting(y.extent(axis)), counted));
    ++axis;
  }
  return {y};
}

// The windows that split an axis into `count` parts. Each repeats its last element to be as long as the longest.
struct AdaptiveWindows {
  Indices lengths;
  Index longest = 0;
  Indices places;
  // For each place, 0 if it is such a repeat, and otherwise 1.
  Indices are_own;

  AdaptiveWindows(Index extent, Index count) {
    const auto start = [&](Index i) { return i * extent / count; };
    lengths = mapped(counting(count), [&](Index i) { return ((i + 1) * extent + count - 1) / count - start(i); });
    longest = std::ranges::max(lengths);
    for (Index i = 0; i < count * longest; ++i) {
      places.push_back(start(i / longest) + std::min(i % longest, lengths[i / longest] - 1));
      are_own.push_back(i % longest < lengths[i / longest] ? 1 : 0);
    }
  }
};

template <Index Count, bool Averages>
Terms adaptively_pooled(const Terms& in, const Attrs& attrs) {
  Term x = in[0];
  require_images(x, Count);
  const Index first = x.rank() - Count;
  if (element_count(pick(x.shape(), axes_between(first - 1, x.rank()))) == 0) throw InputError("has an empty axis");
  Shape split = pick(x.shape(), counting(first));
  Axes insides;
  std::vector<AdaptiveWindows> all;
  for (const Index count : per_axis(attrs, "output_size", Count, 1)) {
    const Index axis = first + std::ssize(all);
    const AdaptiveWindows& windows = all.emplace_back(x.extent(axis), count);
    if (windows.places != counting(x.extent(axis))) x = x.selected(axis, windows.places);
    if (Averages && std::ranges::count(windows.are_own, 0) > 0)
      x = x.list(windows.are_own, Dtype::boolean).along(axis, x.rank()).with("where", {x, x.number(0)});
    split.insert(split.end(), {count, windows.longest});
    insides.push_back(std::ssize(split) - 1);
  }
  Term y = x.reshaped(split).apply(Averages ? "mean" : "amax", {{"dim", insides}});
  for (Index k = 0; Averages && k < Count; ++k) y = recounted(y, first + k, all[k].longest, all[k].lengths);
  return {y};
}

template <Index Count>
std::vector<Op> pools() {
  const auto named = [](std::string_view stem) { return fmt::format("{}_pool{}d", stem, Count); };
  const Attribute kernel_size{"kernel_size", Attribute::integers};
  const Attribute stride{"stride", Attribute::integers, Attr()};
  const Attribute padding{"padding", Attribute::integers, 0};
  const Attribute ceil_mode{"ceil_mode", Attribute::flag, false};
  const Attribute output_size{"output_size", Attribute::integers};
  std::vector<Attribute> of_average{
      kernel_size, stride, padding, ceil_mode, {"count_include_pad", Attribute::flag, true}};
  if (Count > 1) of_average.push_back({"divisor_override", Attribute::integer, Attr()});
  const Shape image = joined({1, 2}, pick({5, 4, 3}, counting(Count)));
  const std::vector<Example> sliding{
      {{image}, {{"kernel_size", 2}}},
      {{image}, {{"kernel_size", 3}, {"stride", 2}, {"padding", 1}, {"ceil_mode", true}}}};
  const std::vector<Example> adaptive{{{image}, {{"output_size", 2}}}, {{image}, {{"output_size", 1}}}};
  return {
      {.name = named("max"),
       .attributes = {kernel_size, stride, padding, {"dilation", Attribute::integers, 1}, ceil_mode},
       .accepts = Accepts::real,
       .rounding = Rounding::none,
       .expand = max_pooled<Count>,
       .examples = sliding},
      {.name = named("avg"),
       .attributes = of_average,
       .accepts = Accepts::real,
       .expand = average_pooled<Count>,
       .examples = sliding},
      {.name = named("adaptive_max"),
       .attributes = {output_size},
       .accepts = Accepts::real,
       .rounding = Rounding::none,
       .expand = adaptively_pooled<Count, false>,
       .examples = adaptive},
      {.name = named("adaptive_avg"),
       .attributes = {output_size},
       .accepts = Accepts::real,
       .expand = adaptively_pooled<Count, true>,
       .examples = adaptive},
  };
}

}  // namespace

std::vector<Op> pooling_ops() { return concatenated({pools<1>(), pools<2>(), pools<3>()}); }

}  // namespace assay
