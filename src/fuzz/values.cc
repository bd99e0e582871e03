#include "fuzz/values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "fuzz/degenerate.h"
#include "fuzz/spoil.h"
#include "ops/domain.h"
#include "program/input_domains.h"
#include "wide/real.h"

namespace assay {
namespace {

using Draw = std::function<double()>;

// Maps x into the domain: x or -x if one lies inside, and otherwise a number that is near an end where x is extreme.
double folded_into(const Domain& domain, double x) {
  for (const double candidate : {x, -x}) {
    if (candidate > domain.low && candidate < domain.high) return candidate;
  }
  if (domain.high == infinity) return domain.low + std::abs(x);
  return x == 0 ? (domain.low + domain.high) / 2 : domain.high - (domain.high - domain.low) / (2 + std::abs(x));
}

// Where exp(x), exp(2x), exp(x²) and exp(x²/2) overflow, underflow, or vanish beside 1.
double exponential_edge(Dtype dtype, Random& random) {
  const Dtype computed_in = is_half(dtype) && random.chance(0.5) ? Dtype::float32 : dtype;
  const double logarithm = random.choice(std::array{
      std::log(largest_finite(computed_in)), -std::log(smallest_normal(computed_in)), -std::log(epsilon(computed_in))});
  return random.choice(std::array{logarithm, logarithm / 2, std::sqrt(logarithm), std::sqrt(2 * logarithm)});
}

// Where x, x², x³ or x⁴ does the same.
double range_edge(Dtype dtype, Random& random) {
  const double limit =
      random.choice(std::array{largest_finite(dtype), smallest_normal(dtype), epsilon(dtype), 1 / epsilon(dtype)});
  return std::pow(limit, 1.0 / random.choice(std::array{1, 2, 2, 3, 4}));
}

double band_centre(Dtype dtype, Random& random) {
  const double top = std::log2(largest_finite(dtype)) - 1;
  const double reach = std::min(random.choice(std::array{8.0, 8.0, 24.0, infinity}), top);
  return std::exp2(random.uniform(-reach, reach));
}

// LAPACK's own tests stay a factor of epsilon inside the dtype's range.
void leave_headroom(Tensor& tensor) {
  const double room = is_half(tensor.dtype()) ? std::sqrt(epsilon(tensor.dtype())) : epsilon(tensor.dtype());
  const double largest = largest_magnitude(tensor);
  const double allowed =
      std::clamp(largest, smallest_normal(tensor.dtype()) / room, largest_finite(tensor.dtype()) * room);
  if (largest == 0 || largest == allowed) return;
  const double factor = std::exp2(std::ilogb(allowed) - std::ilogb(largest));
  for (Index i = 0; i < tensor.size(); ++i) tensor.set(i, tensor.at(i) * factor);
}

// `theme` chooses what all elements share, and `random` the rest.
Draw element_draw(Filling filling, Dtype dtype, const std::vector<double>& points, Random& theme, Random& random) {
  const double common_sign = theme.choice(std::array{1.0, -1.0, 0.0});
  const auto sign = [common_sign, &random] { return common_sign != 0 ? common_sign : random.sign(); };
  // The modulus of a complex number must be finite too.
  const double top = largest_finite(dtype) / (is_complex(dtype) ? 2 : 1);
  const auto band = [sign, &random, top](double centre, double width) {
    return [=, &random] {
      const double side = sign();
      return side * std::min(centre * (1 + random.uniform(-width, width)), top);
    };
  };
  switch (filling) {
    case Filling::integers: {
      const Index reach = theme.below(4);
      return [reach, &random] { return static_cast<double>(random.below(2 * reach + 1) - reach); };
    }
    case Filling::special: {
      const double distance = theme.chance(0.4) ? 0 : std::pow(epsilon(dtype), theme.uniform(0.1, 1));
      return [=, &random] {
        const double point = random.choice(points);
        return point + sign() * distance * std::max(std::abs(point), 1.0);
      };
    }
    case Filling::band: {
      const double centre = band_centre(dtype, theme);
      return band(centre,
                  theme.choice(std::array{0.5, 0.5, 0.02, std::sqrt(epsilon(dtype)), std::sqrt(epsilon(dtype))}));
    }
    case Filling::range_edges:
      return band(range_edge(dtype, theme), 0.5);
    case Filling::exponential_edges:
      // Just beside an edge, where a term of a formula has left the range and the result has not.
      return [=, &random] {
        const double side = random.chance(0.7) ? -1 : 1;
        const double distance = side * std::exp2(random.uniform(-10, -3));
        return band(exponential_edge(dtype, random) * (1 + distance), 0)();
      };
    case Filling::mixed:
      return [=, &random] { return band(std::exp2(random.uniform(-7, 7)), 0)(); };
    case Filling::positive: {
      // No terms of a sum cancel. Sometimes all are equal, so that their rounding errors do not cancel either.
      const double low = theme.chance(0.2) ? theme.uniform(0.1, 1) : 0;
      return [low, &random] { return low > 0 ? low : random.uniform(0, 1); };
    }
    case Filling::offset: {
      const double centre = std::pow(epsilon(dtype), -theme.uniform(0.35, 0.6));
      return [centre = common_sign < 0 ? -centre : centre, &random] { return centre + random.uniform(-1, 1); };
    }
    case Filling::tiny: {
      const double centre = std::max(std::pow(epsilon(dtype), theme.uniform(0.6, 1.5)), 8 * smallest_normal(dtype));
      return [=, &random] { return band(centre * std::exp2(random.uniform(-3, 3)), 0)(); };
    }
    default:
      return [&random] {
        return random.chance(0.85) ? random.uniform(-2, 2)
                                   : random.choice(std::array{infinity, -infinity, std::nan("")});
      };
  }
}

void make_hermitian(Tensor& tensor, bool is_definite) {
  const Index n = tensor.shape().back();
  for (Index i = 0; i < tensor.size(); ++i) {
    const Index mirror = mirrored(i, n);
    if (mirror <= i) tensor.set(i, mirror == i ? tensor.at(i).real() : std::conj(tensor.at(mirror)));
  }
  for (Index row = 0; is_definite && row * n < tensor.size(); ++row) {
    double dominant = 0;
    for (Index j = 0; j < n; ++j) dominant += std::abs(tensor.at(row * n + j));
    tensor.set(row * n + row % n, std::min(dominant, largest_finite(tensor.dtype())));
  }
}

Tensor ordinary_input(const TensorType& type, const Domain& domain, Random& theme, Random& random) {
  const double reach = theme.choice(std::array{1.0, 1.0, 2.0, 5.0});
  if (domain.structure != Domain::any) return ordinary_tensor(type, domain, random);
  const double margin = std::min(domain.high - domain.low, 2.0) / 16;
  const double low = std::max(domain.low + margin, -reach);
  return uniform_tensor(type, low, std::min(domain.high - margin, low + 2 * reach), random);
}

// Nothing for a filling that is not one of degenerate matrices.
std::optional<Index> ranks_lost(Filling filling, const Shape& shape, Random& random) {
  if (shape.size() < 2) return std::nullopt;
  switch (filling) {
    case Filling::identity:
      return 0;
    case Filling::one_rank_short:
      return 1;
    case Filling::two_ranks_short:
      return 2;
    case Filling::low_rank:
      return std::max<Index>(std::min(shape.back(), shape.end()[-2]) - random.below(3), 1);
    default:
      return std::nullopt;
  }
}

// Whether most elements stay ordinary.
bool starts_ordinary(Filling filling) {
  constexpr std::array all{Filling::ordinary, Filling::kinks,    Filling::masked,         Filling::stray_nan,
                           Filling::uneven,   Filling::identity, Filling::one_rank_short, Filling::two_ranks_short,
                           Filling::low_rank, Filling::peaked,   Filling::balanced};
  return std::ranges::count(all, filling) > 0;
}

Tensor drawn_input(const TensorType& type, const Domain& domain, Filling filling, const std::vector<double>& points,
                   Random theme, Random& random) {
  if (const auto lost = ranks_lost(filling, type.shape, random))
    return degenerate_matrices(type, domain, *lost, random);
  if (starts_ordinary(filling)) return ordinary_input(type, domain, theme, random);
  const Draw draw = element_draw(filling, type.dtype, points, theme, random);
  const bool stays_inside = filling != Filling::special && filling != Filling::nonfinite && theme.chance(0.9);
  const Index complex_form = theme.below(3);
  Tensor tensor(type);
  for (Index i = 0; i < tensor.size(); ++i) {
    const double x = draw();
    if (!is_complex(type.dtype)) {
      tensor.set(i, stays_inside ? folded_into(domain, x) : x);
      continue;
    }
    // Both parts alike, or one of them ordinary.
    const bool is_alike = complex_form == 0 || filling == Filling::integers;
    double other = is_alike ? random.sign() : random.uniform(-2, 2);
    if (is_alike) other *= draw();
    tensor.set(i, complex_form == 1 ? std::complex(other, x) : std::complex(x, other));
  }
  if (wants_hermitian(domain) && tensor.size() > 0)
    make_hermitian(tensor, domain.structure == Domain::positive_definite);
  return tensor;
}

// A matrix is first scaled, which keeps it definite or of low rank.
void confine(Tensor& tensor, const Bounds& bounds, const Domain& domain, bool is_matrix, Random& random) {
  constexpr int most_halvings = 12;
  Tensor scaled = tensor;
  for (int count = 0; is_matrix && count < most_halvings && !bounds.allows(tensor); ++count) {
    for (Index i = 0; i < scaled.size(); ++i) scaled.set(i, scaled.at(i) / 2.0);
    if (bounds.allows(scaled)) tensor = scaled;
  }
  bounds.confine(tensor, random);
  if (wants_hermitian(domain) && tensor.size() > 0) make_hermitian(tensor, false);
}

}  // namespace

std::vector<double> special_points_of(const Program& program) {
  std::vector<double> points{0};
  for (const Function& function : program.functions) {
    for (const Node& node : function.nodes) {
      if (node.is_number && std::isfinite(node.data->at(0).real())) points.push_back(node.data->at(0).real());
      if (node.kind != Node::table_op) continue;
      points.insert(points.end(), node.op->special_points.begin(), node.op->special_points.end());
      for (const auto& [name, value] : node.attrs) {
        const double* number = std::get_if<double>(&value.value());
        if (number != nullptr && std::isfinite(*number)) points.insert(points.end(), {*number, -*number});
      }
    }
  }
  return points;
}

std::vector<Filling> fillings_for(const Case& test) {
  std::vector<Filling> fillings{Filling::ordinary, Filling::integers, Filling::band,  Filling::band,
                                Filling::mixed,    Filling::positive, Filling::uneven};
  if (factorises(test.program)) {
    // LAPACK promises nothing for NaN and Inf.
    for (const Filling twice : {Filling::one_rank_short, Filling::two_ranks_short})
      fillings.insert(fillings.end(), 2, twice);
    fillings.insert(fillings.end(), {Filling::identity, Filling::low_rank, Filling::uneven, Filling::range_edges});
    return fillings;
  }
  for (const Filling twice : {Filling::special, Filling::exponential_edges, Filling::range_edges})
    fillings.insert(fillings.end(), 2, twice);
  fillings.insert(fillings.end(), {Filling::offset, Filling::tiny, Filling::kinks});
  // Libraries share no convention for complex infinities.
  if (std::ranges::none_of(test.inputs, is_complex, &Tensor::dtype))
    fillings.insert(fillings.end(), {Filling::nonfinite, Filling::masked, Filling::stray_nan});
  return fillings;
}

void fill_inputs(Case& test, Filling filling, const ValueSpec* bounds, Random& random, std::size_t kept) {
  Indices floating = counting(static_cast<Index>(test.inputs.size() - kept));
  std::erase_if(floating, [&](Index i) { return !is_floating(test.inputs[i].dtype()); });
  if (floating.empty()) return;
  enum Relation : std::uint8_t { alike, independent, one_alone };
  Relation relation = random.choice(std::array{alike, independent, one_alone});
  if (filling == Filling::masked || filling == Filling::stray_nan) relation = one_alone;
  if (filling == Filling::positive || filling == Filling::balanced) relation = independent;
  const Index chosen = random.choice(floating);
  const Random common(random.bits());
  const bool has_matrices = factorises(test.program);
  for (const Index i : floating) {
    Tensor& input = test.inputs[i];
    const Domain domain = input_domain(test.program, i);
    const Bounds* own_bounds = bounds != nullptr ? bounds->bounds_of(i) : nullptr;
    std::vector<double> points = special_points_of(test.program);
    if (own_bounds != nullptr) std::ranges::copy(own_bounds->ends(input.dtype()), std::back_inserter(points));
    const Filling own = relation == one_alone && i != chosen ? Filling::ordinary : filling;
    input = drawn_input(input.type(), domain, own, points, relation == alike ? common : Random(random.bits()), random);
    if (own == Filling::kinks) scatter(input, points, 0.3, random);
    if (own == Filling::stray_nan) scatter(input, {not_a_number}, 0, random);
    if (own == Filling::masked) mask_rows(input, random);
    if (own == Filling::peaked) raise_peaks(input, domain, random);
    if (own == Filling::balanced) balance_rows(input, domain, random);
    if (own == Filling::uneven) make_uneven(input, domain, has_matrices, random);
    if (is_extreme(own) && has_matrices) leave_headroom(input);
    if (own_bounds != nullptr) confine(input, *own_bounds, domain, has_matrices, random);
  }
}

void thin_cotangent(Case& test, Random& random) {
  for (std::size_t k = 0; k < test.cotangent.size(); ++k) {
    std::optional<Tensor>& probe = test.cotangent[k];
    // An expanded one repeats its elements, and must go on doing so.
    if (probe && test.cotangent_layouts.at(k) != MemoryLayout::expanded) thin_rows(*probe, random);
  }
}

void scale_probes(Case& test, Random& random) {
  const double reach = std::min(std::log2(largest_finite(coarsest_dtype(test.program))) / 4, 60.0);
  const double sign = random.chance(0.7) ? 1 : -1;
  const double factor = std::exp2(std::round(sign * reach * random.uniform(0.5, 1)));
  for (std::optional<Tensor>& probe : random.chance(0.7) ? test.cotangent : test.direction) {
    for (Index i = 0; probe && i < probe->size(); ++i) probe->set(i, probe->at(i) * factor);
  }
}

}  // namespace assay
