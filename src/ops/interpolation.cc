#include <cmath>
#include <map>

#include "base/error.h"
#include "base/lists.h"
#include "ops/composite.h"
#include "ops/families.h"

namespace assay {
namespace {

// Where the results along one axis lie among the operand's elements: result i is at (i + centre)·from/to − centre.
struct Resampling {
  Index axis;
  Index extent;
  Index count;
  double from;
  double to;
  double centre;

  [[nodiscard]] double scaled(Index i) const { return (static_cast<double>(i) + centre) * from / to; }

  [[nodiscard]] Term taken(const Term& x, const Indices& places, Index shift = 0) const {
    return x.selected(axis, mapped(places, [&](Index at) { return std::clamp<Index>(at + shift, 0, extent - 1); }));
  }
};

// Keys's kernel with a = −3/4, at a distance of up to 1, or of 1 to 2.
Term cubic_weight(const Term& distance, bool is_near) {
  if (is_near) return (distance * 1.25 - 2.25) * distance * distance + 1;
  return ((distance * -0.75 + 3.75) * distance - 6) * distance + 3;
}

// Libraries work out the positions in floating point, so the expansion does too, and their rounding is in the spread.
Term blended(const Term& x, const Resampling& grid, bool is_cubic) {
  const Indices before = mapped(counting(grid.count), [&](Index i) {
    const auto place = static_cast<Index>(std::floor(grid.scaled(i) - grid.centre));
    return is_cubic ? place : std::max<Index>(place, 0);
  });
  const Term scale = x.number(grid.from) / grid.to;
  const Term positions = (x.list(counting(grid.count), x.dtype()) + grid.centre) * scale - grid.centre;
  Term past = (positions - x.list(before, x.dtype())).along(grid.axis, x.rank());
  if (!is_cubic) {
    past = past.apply("relu");
    return grid.taken(x, before) * (1 - past) + grid.taken(x, before, 1) * past;
  }
  Term total = grid.taken(x, before, -1) * cubic_weight(past + 1, false);
  total = total + grid.taken(x, before) * cubic_weight(past, true);
  total = total + grid.taken(x, before, 1) * cubic_weight(1 - past, true);
  return total + grid.taken(x, before, 2) * cubic_weight(2 - past, false);
}

Resampling resampling_of(const Term& x, Index axis, const Attrs& attrs) {
  const Index extent = x.extent(axis);
  const Attr& factor = attrs["scale_factor"];
  const auto whole = static_cast<double>(extent);
  const double count = factor.is_null() ? static_cast<double>(per_axis(attrs, "size", x.rank() - 2, 1)[axis - 2])
                                        : std::floor(whole * factor.number());
  if (extent == 0 || std::isnan(count) || count < 1 || count >= most_elements)
    throw InputError("an axis would be empty or endless");
  const auto size = static_cast<Index>(count);
  if (attrs["align_corners"].flag())
    return {axis, extent, size, count > 1 ? whole - 1 : 0, std::max(count - 1, 1.0), 0};
  const double centre = attrs["mode"].text() == "nearest" ? 0 : 0.5;
  return {axis, extent, size, factor.is_null() ? whole : 1, factor.is_null() ? count : factor.number(), centre};
}

Terms interpolated(const Terms& in, const Attrs& attrs) {
  static const std::map<std::string, Index> ranks{{"linear", 3}, {"bilinear", 4}, {"bicubic", 4}, {"trilinear", 5}};
  const std::string& mode = attrs["mode"].text();
  const bool blends = ranks.contains(mode);
  Term x = in[0];
  if (x.rank() < 3 || x.rank() > 5 || (blends && x.rank() != ranks.at(mode)) || x.extent(1) == 0)
    throw InputError("the mode {} does not take shape {}", mode, describe(x.shape()));
  if (attrs["size"].is_null() == attrs["scale_factor"].is_null()) throw InputError("needs 'size' or 'scale_factor'");
  if (!blends && attrs["align_corners"].flag()) throw InputError("the mode {} cannot align corners", mode);
  if (blends) x = x.to(accumulator_dtype(x.dtype()));
  for (Index axis = 2; axis < x.rank(); ++axis) {
    const Resampling grid = resampling_of(x, axis, attrs);
    const auto nearest = [&](Index i) { return static_cast<Index>(grid.scaled(i)); };
    x = blends ? blended(x, grid, mode == "bicubic") : grid.taken(x, mapped(counting(grid.count), nearest));
  }
  return {x.to(in[0].dtype())};
}

}  // namespace

std::vector<Op> interpolation_ops() {
  const std::vector<std::string> modes{"nearest", "nearest-exact", "linear", "bilinear", "bicubic", "trilinear"};
  return {{.name = "interpolate",
           .attributes = {{"size", Attribute::integers, Attr()},
                          {"scale_factor", Attribute::number, Attr()},
                          {"mode", Attribute::choice, "nearest", modes},
                          {"align_corners", Attribute::flag, false}},
           .accepts = Accepts::real,
           .expand = interpolated,
           .examples = {{{{1, 2, 3, 4}}, {{"size", Indices{5, 3}}, {"mode", "bilinear"}}},
                        {{{2, 1, 4}}, {{"scale_factor", 2.0}}},
                        {{{1, 1, 4, 3}}, {{"size", 5}, {"mode", "bicubic"}, {"align_corners", true}}}}}};
}

}  // namespace assay
