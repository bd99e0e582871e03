#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ops/attrs.h"
#include "tensor/tensor.h"

namespace assay {

class Kernel;
class Term;
struct EinsumPlan;
struct Gauge;
struct RatioTest;
struct Site;

// One use of an op. The shape rule fills in `results` and puts `attrs` in normal form, with every default filled in and
// every axis counted from the front. Where it changes an operand's dtype, the program builder inserts a conversion.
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
  // What the matrices in the last two axes must be.
  Structure structure = any;
};

// What rounding in a sound implementation does to the result.
enum class Rounding : std::uint8_t {
  none,      // Selections, data movement and remainders.
  relative,  // Each result is off by a relative error.
  backward,  // Factorisations, solves and matrix functions: the result is that of a nearby matrix.
};

// What an op does to whole numbers, in any sound implementation. An op whose `rounding` is `none` keeps them whole.
enum class OnWhole : std::uint8_t {
  unknown,
  keeps,        // Whole operands give a whole result.
  converts,     // It keeps them, and changes only the dtype.
  bounds,       // It keeps them, and rounds nothing but its attributes.
  multiplies,   // It keeps them, and a power of two as its second operand is exact.
  divides,      // A power of two as its second operand is exact.
  raises,       // It keeps them with 2 as its second operand. Other powers may go through exp(b log a).
  leaves_rest,  // It keeps them, and jumps at some.
  makes,        // Any operand gives a whole result.
  rounds,       // It makes them, and jumps from one to the next. Where it has `is_exact_with`, that must hold.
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
  // The derivative rule of a linear op is the op again, so it loses no more.
  bool is_linear = false;
  // Each part of a complex result is a sum of two rounded products. They can cancel, as in imag(z / z).
  bool multiplies_parts = false;
};

// The dtypes that an op's main operands may have.
enum class Accepts : std::uint8_t { everything, numbers, ordered, floating, real, complex, boolean };

// What an op spends its time on. Reductions count as elementwise, and solves as factorisations.
enum class OpKind : std::uint8_t { contraction, movement, factorisation, elementwise };

// What an operand's elements mean. Only `data` is promoted to a common dtype, and only `data` is differentiated.
enum class Role : std::uint8_t {
  data,
  mask,          // Booleans.
  mask_or_data,  // Data, unless it is boolean.
  index,         // Positions along the first operand's axis `dim`, counted from 0.
  pivots,        // LAPACK's row exchanges, counted from 1.
};

// The dtype in which an operand that is not `data` is drawn.
constexpr Dtype dtype_of(Role role) {
  return role == Role::index ? Dtype::int64 : role == Role::pivots ? Dtype::int32 : Dtype::boolean;
}

// How much of its operands an op must read, and whether it must write anything.
enum class Access : std::uint8_t {
  whole,       // It reads every element, and writes a new tensor.
  part,        // It can pass over some elements.
  view,        // Its result is the operand reordered or conjugated, which a library may do without a copy.
  same_bytes,  // Its result can be the very bytes of its operand.
};

// A line in the complex plane across which a function of its first operand jumps. It runs from `start` along `way`.
struct BranchCut {
  std::complex<double> start;
  std::complex<double> way;
};

// The shapes and attributes of a built-in case. A hunt draws its cases by varying these.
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
  OnWhole on_whole = OnWhole::unknown;
  // Entries leave this out: the table sets it from the op's family.
  OpKind kind{};
  int fewest_operands = 1;
  int most_operands = 1;
  std::vector<Attribute> attributes;
  Accepts accepts = Accepts::floating;
  // The role of each operand. Those past the end of the list are `data`.
  std::vector<Role> roles;
  // How many positions an index has, by the operands' shapes. Null where they lie along the first one's axis `dim`.
  Index (*indexed_extent)(const std::vector<Shape>&) = nullptr;
  // Throws an InputError where the operands or attributes do not fit. Null for a composite op.
  void (*shape_rule)(Signature&) = nullptr;
  // The domain of each operand. The last one applies to any that follow, and an empty list means no restriction.
  std::vector<Domain> domains;
  // Kinks, poles, branch points, removable singularities, and the places where implementations switch formula.
  std::vector<double> special_points;
  std::vector<BranchCut> cuts;
  Rounding rounding = Rounding::relative;
  // Whether these attributes make the op exact. Null where attributes never change its `rounding`.
  bool (*is_exact_with)(const Attrs&) = nullptr;
  // Whether the result is the logarithm of a sum of exponentials, whose complex branch libraries do not agree on.
  bool has_free_branch = false;
  // Whether tied operands must share the whole gradient between them, in any proportion.
  bool shares_ties = false;
  // Whether a library may choose among equal elements, or among those that are written to one place.
  bool has_free_ties = false;
  // For an op whose last result holds positions in its operand, turns any valid choice among ties into the stable one.
  void (*order_ties)(const Attrs&, const Tensor& operand, Tensor& positions) = nullptr;
  // Whether its result counts as a constant in every derivative.
  bool stops_gradient = false;
  // Whether it makes weights that add up to 1, so that a product with them is attention.
  bool gives_weights = false;
  Textbook textbook;
  // The signs, phases, order or bases that its results leave free. Null if there are none.
  std::shared_ptr<const Gauge> gauge;
  // LAPACK's test of its results. Null if there is none.
  const RatioTest* ratio_test = nullptr;
  // Null for `Access::whole`.
  Access (*access)(const Signature&) = nullptr;
  // Plans an op that contracts any number of operands by their labels. Null for any other op.
  EinsumPlan (*plan)(const Signature&) = nullptr;
  // What tells one use from another in a report, besides its operands' types. Null where nothing does.
  std::string (*detail)(const Attrs&) = nullptr;
  // The reference's real multiply-adds in one use, beyond one for each operand and result element. Every contraction
  // and factorisation has it, unless it is composite.
  double (*cost)(const Signature&) = nullptr;
  // The multiply-adds that no library can do without. Null where only the memory traffic bounds its time.
  double (*least_work)(const Signature&) = nullptr;
  // Null for a composite op.
  std::shared_ptr<const Kernel> reference;
  // Gives its results in terms of simpler ops, as composite.h describes. Null if there is no such form.
  std::vector<Term> (*expand)(const std::vector<Term>& operands, const Attrs&) = nullptr;
  std::vector<Example> examples;
};

constexpr int any_number = std::numeric_limits<int>::max();

// Every op, sorted by name.
const std::vector<Op>& op_table();
// By name or alias; null where there is none.
const Op* find_op(std::string_view name);
// Throws an InputError that suggests the nearest name.
const Op& op_named(std::string_view name);

// Validates a use of the op, promotes its operands and gives its results. Throws an InputError if it does not fit.
Signature resolve(const Op& op, std::vector<TensorType> operands, const Attrs& attrs);

std::string_view name_of(OpKind kind);
// Throws an InputError for an unknown name.
OpKind parse_op_kind(std::string_view name);

// Whether its expansion defines it, so that it has no reference of its own.
inline bool is_composite(const Op& op) { return op.reference == nullptr; }
// Whether a result element combines several elements of one operand.
bool mixes_elements(const Op& op);
// Whether it is one formula on operands that broadcast as in NumPy.
bool broadcasts_freely(const Op& op);

Role role_of(const Op& op, std::size_t operand);
Access access_of(const Op& op, const Signature& signature);
bool accepts(const Op& op, Dtype dtype);
double cost_of(const Op& op, const Signature& signature);
Domain domain_of(const Op& op, std::size_t operand, const Attrs& attrs);

}  // namespace assay
