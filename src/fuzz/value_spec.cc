#include "fuzz/value_spec.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "fuzz/split.h"

namespace assay {
namespace {

constexpr double unbounded = std::numeric_limits<double>::max();

double parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    throw InputError("expected any, or values such as 0..1, 1e-3.., 0|1 or -5..5|-inf|nan");
  return number;
}

// The least number of the dtype that is at least `x`.
double rounded_up(Dtype dtype, double x) {
  double rounded = round_to(dtype, x);
  double step = std::max(std::abs(x), smallest_normal(dtype)) * epsilon(dtype) / 16;
  for (; rounded < x; step *= 2) rounded = round_to(dtype, x + step);
  return rounded;
}

}  // namespace

Bounds::Bounds(const std::string& text) {
  for (const std::string& part : split(text, '|')) {
    const std::size_t dots = part.find("..");
    if (dots == std::string::npos) {
      const double number = parse_number(part);
      if (std::isfinite(number)) ranges_.push_back({number, number});
      if (!std::isfinite(number)) nonfinite_.push_back(number);
      continue;
    }
    const double low = dots == 0 ? -unbounded : parse_number(part.substr(0, dots));
    const double high = dots + 2 == part.size() ? unbounded : parse_number(part.substr(dots + 2));
    if (!(low <= high)) throw InputError("holds no value");
    for (const double end : {low, high}) {
      if (std::isinf(end)) nonfinite_.push_back(end);
    }
    ranges_.push_back({std::max(low, -unbounded), std::min(high, unbounded)});
  }
  if (ranges_.empty()) throw InputError("holds no finite value");
}

std::vector<Bounds::Range> Bounds::ranges_in(Dtype dtype) const {
  const double top = largest_finite(dtype);
  std::vector<Range> ranges;
  for (const auto [low, high] : ranges_) {
    // A single number, such as 0.1, means the nearest that the dtype has.
    const Range range = low == high
                            ? Range{round_to(dtype, low), round_to(dtype, low)}
                            : Range{rounded_up(dtype, std::max(low, -top)), -rounded_up(dtype, -std::min(high, top))};
    if (range.low > range.high || std::isinf(range.low))
      throw InputError("{} has no number from {} to {}", name_of(dtype), low, high);
    ranges.push_back(range);
  }
  return ranges;
}

void Bounds::require_numbers(Dtype dtype) const { static_cast<void>(ranges_in(dtype)); }

bool Bounds::holds(const std::vector<Range>& ranges, double x) const {
  if (std::isfinite(x))
    return std::ranges::any_of(ranges, [&](const Range& each) { return each.low <= x && x <= each.high; });
  return std::ranges::any_of(nonfinite_, [&](double each) { return std::isnan(x) ? std::isnan(each) : each == x; });
}

bool Bounds::allows(const Tensor& tensor) const {
  const std::vector<Range> ranges = ranges_in(tensor.dtype());
  for (Index i = 0; i < tensor.size(); ++i) {
    const std::complex<double> z = tensor.at(i);
    if (!holds(ranges, z.real()) || (is_complex(tensor.dtype()) && !holds(ranges, z.imag()))) return false;
  }
  return true;
}

void Bounds::confine(Tensor& tensor, Random& random) const {
  const std::vector<Range> ranges = ranges_in(tensor.dtype());
  const auto confined = [&](double x) {
    if (!std::isfinite(x) && !holds(ranges, x)) x = random.uniform(-1, 1);
    if (holds(ranges, x)) return x;
    if (holds(ranges, -x)) return -x;
    const auto [low, high] = random.choice(ranges);
    const double end = x < low ? low : high;
    const double reach = std::min(high - low, std::max(std::abs(end), 1.0));
    return std::clamp(end + (x < low ? 1 : -1) * random.uniform(0, reach), low, high);
  };
  for (Index i = 0; i < tensor.size(); ++i) {
    const std::complex<double> z = tensor.at(i);
    const double real = confined(z.real());
    tensor.set(i, {real, is_complex(tensor.dtype()) ? confined(z.imag()) : 0});
  }
}

std::vector<double> Bounds::ends(Dtype dtype) const {
  std::vector<double> ends;
  for (const auto [low, high] : ranges_in(dtype)) ends.insert(ends.end(), {low, high});
  std::erase_if(ends, [&](double end) { return std::abs(end) == largest_finite(dtype); });
  return ends;
}

ValueSpec::ValueSpec(const std::string& text, std::size_t reach) : reach_(reach) {
  std::string bare = text;
  std::erase(bare, ' ');
  for (const std::string& part : split(bare, ';')) {
    std::optional<Bounds>& bounds = operands_.emplace_back();
    if (!part.empty() && part != "any") within("'" + part + "'", [&] { bounds.emplace(part); });
  }
  if (operands_.empty()) throw InputError("it is empty");
}

void ValueSpec::validate(const std::vector<Tensor>& inputs) const {
  if (const std::size_t count = std::min(inputs.size(), reach_); operands_.size() > 1 && operands_.size() != count)
    throw InputError("it bounds {} operands, and the kernel gets {}", operands_.size(), count);
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (bounds_of(k) == nullptr) continue;
    if (is_floating(inputs[k].dtype())) {
      bounds_of(k)->require_numbers(inputs[k].dtype());
    } else if (operands_.size() > 1) {
      throw InputError("operand {} is a mask or an index, so write any for it", k + 1);
    }
  }
}

const Bounds* ValueSpec::bounds_of(std::size_t operand) const {
  if (operand >= reach_) return nullptr;
  const std::optional<Bounds>& bounds = operands_.at(operands_.size() == 1 ? 0 : operand);
  return bounds ? &*bounds : nullptr;
}

bool ValueSpec::allows(const std::vector<Tensor>& inputs) const {
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (is_floating(inputs[k].dtype()) && bounds_of(k) != nullptr && !bounds_of(k)->allows(inputs[k])) return false;
  }
  return true;
}

}  // namespace assay
