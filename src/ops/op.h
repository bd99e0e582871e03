#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ops/attrs.h"
#include "tensor/tensor.h"

namespace assay {

class Kernel;
struct Gauge;
struct Site;

// One use of an op. The shape rule fills in `results` and puts `attrs` in the normal form of docs/protocol.md.
// Where it changes an operand's dtype, the program builder inserts a conversion.
struct Signature {
  std::vector<TensorType> operands;
  Attrs attrs;
  std::vector<TensorType> results;
};

// Where an operand must lie for the op to be defined and well conditioned.
struct Domain {
  // A Cholesky factor has a real diagonal, and zeros in the triangle that the op's `upper` does not name.
  enum Structure : std::uint8_t { any, invertible, cholesky_factor, hermitian, positive_definite };

  // An open interval, for real operands.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  // Of the matrices in the last two axes.
  Structure structure = any;
};

// What rounding in a sound implementation does to the result.
enum class Rounding : std::uint8_t {
  none,      // Selections, data movement and remainders.
  relative,  // Each result is off by a relative error.
  backward,  // Factorisations, solves and matrix functions: the result is that of a nearby matrix.
};

// What the formulas that textbooks give for an op and its derivatives lose, beyond the rounding of operands and
// results. An implementation that follows them is sound. textbook.h has those of the elementwise ops.
struct Textbook {
  // A derivative can be made from the rounded result y, as exp(x − y) or as y / x.
  enum UseOfResult : std::uint8_t { none, subtracts, divides };

  // The error that cancellation leaves in an elementwise op's derivative of that order. Order 0 is the value.
  long double (*loss)(const Site&, int order) = nullptr;
  // The highest power of an operand that the first derivative forms, if it can overflow where the derivative does not.
  int power = 0;
  // Whether the derivative divides by that power alone, so that it can also underflow.
  bool divides_by_power = false;
  UseOfResult use_of_result = none;
};

// The dtypes that an op's main operands may have.
enum class Accepts : std::uint8_t { everything, numbers, ordered, floating, real, complex, boolean };

// The makings of a built-in case.
struct Example {
  std::vector<Shape> shapes;
  Attrs attrs;
  // Masks and indices, by operand position. Other operands are drawn from their domains.
  std::vector<std::pair<int, Tensor>> given;
};

// An entry of the op table: everything that assay knows about one op.
struct Op {
  std::string name;
  std::vector<std::string> aliases;
  int fewest_operands = 1;
  int most_operands = 1;
  std::vector<Attribute> attributes;
  Accepts accepts = Accepts::floating;
  // The positions of masks and indices. The other operands are promoted to one dtype.
  std::vector<int> auxiliary;
  // Throws an InputError where the operands or attributes do not fit.
  void (*shape_rule)(Signature&) = nullptr;
  // By operand. The last one stands for any that follow, and none means no restriction.
  std::vector<Domain> domains;
  // Kinks, poles, branch points, removable singularities, and the places where implementations switch formula.
  std::vector<double> special_points;
  Rounding rounding = Rounding::relative;
  // Whether the result is the logarithm of a sum of exponentials, whose complex branch libraries do not agree on.
  bool has_free_branch = false;
  Textbook textbook;
  // The freedom in the results, if any.
  std::shared_ptr<const Gauge> gauge;
  // Real multiply-adds in one use, beyond one for each operand and result element.
  double (*cost)(const Signature&) = nullptr;
  std::shared_ptr<const Kernel> reference;
  std::vector<Example> examples;
};

constexpr int any_number = std::numeric_limits<int>::max();

// Sorted by name.
const std::vector<Op>& op_table();
// By name or alias; null where there is none.
const Op* find_op(std::string_view name);
// Throws an InputError that suggests the nearest name.
const Op& op_named(std::string_view name);

// Validates a use of the op and gives its results.
Signature resolve(const Op& op, std::vector<TensorType> operands, const Attrs& attrs);

bool accepts(const Op& op, Dtype dtype);
double cost_of(const Op& op, const Signature& signature);
Domain domain_of(const Op& op, std::size_t operand, const Attrs& attrs);

}  // namespace assay
