#pragma once

#include <string_view>
#include <vector>

#include "ops/op.h"

// A composite op is defined by its expansion into simpler ones. That is what the reference computes, and what a library
// that lacks the op can run.
namespace assay {

// One use of an op, as steps. Values are numbered: first the operands, and then one result of each step.
struct Expansion {
  struct Part {
    // Null for a constant.
    const Op* op = nullptr;
    Indices in;
    Attrs attrs;
    Tensor constant;
    // Which of the op's results it is.
    std::size_t result = 0;
  };

  std::vector<TensorType> types;
  std::vector<Part> parts;
  Indices results;
  // As `cost_of`, for all the steps.
  double cost = 0;
};

// The op must have `expand`. Throws an InputError where the operands or the attributes do not fit.
Expansion expansion_of(const Op& op, const Signature& signature);

// A value in an expansion. Every method that makes one throws an InputError for a step that does not fit.
class Term {
 public:
  Term(Expansion& expansion, Index id) : expansion_(&expansion), id_(id) {}

  [[nodiscard]] Index id() const { return id_; }
  [[nodiscard]] Shape shape() const { return expansion_->types[id_].shape; }
  [[nodiscard]] Dtype dtype() const { return expansion_->types[id_].dtype; }
  [[nodiscard]] Index rank() const { return expansion_->types[id_].rank(); }
  // A negative axis counts from the end.
  [[nodiscard]] Index extent(Index axis) const;

  // The op on this alone, or on this and further operands.
  [[nodiscard]] Term apply(std::string_view op, const Attrs& attrs = {}) const { return with(op, {}, attrs); }
  [[nodiscard]] Term with(std::string_view op, const std::vector<Term>& others, const Attrs& attrs = {},
                          std::size_t result = 0) const;

  // These add no step where they would change nothing.
  [[nodiscard]] Term to(Dtype dtype) const;
  [[nodiscard]] Term reshaped(const Shape& shape) const;
  [[nodiscard]] Term permuted(const Axes& order) const;
  [[nodiscard]] Term narrowed(Index axis, Index start, Index length) const;

  [[nodiscard]] Term selected(Index axis, const Indices& positions) const;
  // As a vector along `axis` of a tensor of that rank.
  [[nodiscard]] Term along(Index axis, Index rank) const;

  // Constants. A number has this term's dtype, and the reference sees it unrounded.
  [[nodiscard]] Term constant(Tensor tensor) const;
  [[nodiscard]] Term list(const Indices& integers, Dtype dtype = Dtype::int64) const;
  [[nodiscard]] Term number(double value) const;
  [[nodiscard]] Term filled(const Shape& shape, double value) const;

 private:
  [[nodiscard]] Term added(Expansion::Part part, TensorType type) const;

  Expansion* expansion_;
  Index id_;
};

using Terms = std::vector<Term>;

inline Term operator+(const Term& a, const Term& b) { return a.with("add", {b}); }
inline Term operator-(const Term& a, const Term& b) { return a.with("sub", {b}); }
inline Term operator*(const Term& a, const Term& b) { return a.with("mul", {b}); }
inline Term operator/(const Term& a, const Term& b) { return a.with("div", {b}); }
inline Term operator+(const Term& a, double b) { return a + a.number(b); }
inline Term operator-(const Term& a, double b) { return a - a.number(b); }
inline Term operator-(double a, const Term& b) { return b.number(a) - b; }
inline Term operator*(const Term& a, double b) { return a * a.number(b); }
inline Term operator/(const Term& a, double b) { return a / a.number(b); }

// An attribute that has one integer for all `count` axes, or one for each. None may be below `least`.
Indices per_axis(const Attrs& attrs, const std::string& name, Index count, Index least);

// The numbers from `first` up to, but without, `end`.
Axes axes_between(Index first, Index end);

}  // namespace assay
