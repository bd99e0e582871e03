#include "ops/composite.h"
#include "ops/families.h"
#include "ops/rules.h"

// The real and the many-dimensional transforms, in terms of `fft` and `ifft`.
namespace assay {
namespace {

Term half_spectrum(const Term& x, const Attrs& attrs) {
  const Term whole = x.apply("fft", attrs);
  const Index axis = attrs["dim"].integer();
  return whole.narrowed(axis, 0, whole.extent(axis) / 2 + 1);
}

Term from_half_spectrum(Term x, Attrs attrs) {
  const Index axis = attrs["dim"].integer();
  const Index points = attrs["n"].is_null() ? 2 * (x.extent(axis) - 1) : attrs["n"].integer();
  if (points < 1) throw InputError("needs one point or more");
  const Index given = points / 2 + 1;
  x = x.to(complex_dtype(x.dtype()));
  if (x.extent(axis) < given) {
    Shape rest = x.shape();
    rest[normal_axis(axis, x.rank())] = given - x.extent(axis);
    x = x.with("cat", {x.filled(rest, 0)}, {{"dim", axis}});
  }
  const Term mirror = x.narrowed(axis, 1, points - given).apply("flip", {{"dims", axis}}).apply("conj");
  attrs.set("n", points);
  return x.narrowed(axis, 0, given).with("cat", {mirror}, {{"dim", axis}}).apply("ifft", attrs).apply("real");
}

// The attributes of the transform along each axis.
std::vector<Attrs> axis_transforms(const Term& x, const Attrs& attrs) {
  const Indices sizes = attrs["s"].is_null() ? Indices() : attrs["s"].integers();
  const Index first = sizes.empty() ? 0 : std::max<Index>(x.rank() - std::ssize(sizes), 0);
  const Axes axes =
      attrs["dim"].is_null() ? axes_between(first, x.rank()) : normal_axes(attrs["dim"].integers(), x.rank());
  if (axes.empty() || (!attrs["s"].is_null() && sizes.size() != axes.size()))
    throw InputError("needs an axis, and one size for each if there are any");
  std::vector<Attrs> all(axes.size());
  for (std::size_t k = 0; k < axes.size(); ++k)
    all[k] = {
        {"n", sizes.empty() || sizes[k] == -1 ? Attr() : Attr(sizes[k])}, {"dim", axes[k]}, {"norm", attrs["norm"]}};
  return all;
}

template <bool Inverse, bool IsReal>
Terms transformed_along_axes(const Terms& in, const Attrs& attrs) {
  std::vector<Attrs> steps = axis_transforms(in[0], attrs);
  const Attrs last = steps.back();
  if (IsReal) steps.pop_back();
  Term x = IsReal && !Inverse ? half_spectrum(in[0], last) : in[0];
  for (const Attrs& step : steps) x = x.apply(Inverse ? "ifft" : "fft", step);
  return {IsReal && Inverse ? from_half_spectrum(x, last) : x};
}

Op fourier_form(std::string name, Accepts accepted, Terms (*expand)(const Terms&, const Attrs&)) {
  Op op{.name = std::move(name), .accepts = accepted, .rounding = Rounding::backward, .expand = expand};
  if (op.name.ends_with('n')) {
    op.attributes = {{"s", Attribute::integers, Attr()}, {"dim", Attribute::integers, Attr()}};
    op.examples = {{{{3, 4}}}, {{{2, 3, 4}}, {{"s", Indices{5, 3}}, {"dim", Indices{2, 0}}, {"norm", "ortho"}}}};
  } else {
    op.attributes = {{"n", Attribute::integer, Attr()}, {"dim", Attribute::integer, -1}};
    op.examples = {{{{8}}}, {{{4, 2}}, {{"dim", 0}, {"n", 5}, {"norm", "ortho"}}}};
  }
  op.attributes.push_back({"norm", Attribute::choice, "backward", {"backward", "forward", "ortho"}});
  return op;
}

}  // namespace

std::vector<Op> fourier_form_ops() {
  return {
      fourier_form("rfft", Accepts::real,
                   [](const Terms& in, const Attrs& attrs) { return Terms{half_spectrum(in[0], attrs)}; }),
      fourier_form("irfft", Accepts::floating,
                   [](const Terms& in, const Attrs& attrs) { return Terms{from_half_spectrum(in[0], attrs)}; }),
      fourier_form("fftn", Accepts::floating, transformed_along_axes<false, false>),
      fourier_form("ifftn", Accepts::floating, transformed_along_axes<true, false>),
      fourier_form("rfftn", Accepts::real, transformed_along_axes<false, true>),
      fourier_form("irfftn", Accepts::floating, transformed_along_axes<true, true>),
  };
}

}  // namespace assay
