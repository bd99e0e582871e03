#pragma once

#include <functional>
#include <optional>

#include "program/builder.h"
#include "program/case.h"
#include "tensor/random.h"

namespace assay {

// A generated case, before its true answers are known.
struct Draft {
  // The op or the observable.
  std::string topic;
  Case test;
  // Between the two closest eigenvalues or singular values, where that is what the case tests.
  std::optional<double> gap;
};

// The dtypes that upstream's format can hold.
constexpr std::array oracle_dtypes{Dtype::float32, Dtype::float64, Dtype::complex64, Dtype::complex128};

// Inputs are named a, b and so on, and are the builder's first values. The output is named `value`.
Case case_of(std::string name, const std::vector<Tensor>& inputs, const std::function<ValueId(Builder&)>& body);

// The families. Each draws only from generators that give the same bits on every platform.
std::vector<Draft> order_drafts(std::uint64_t seed);
std::vector<Draft> complex_drafts(std::uint64_t seed);
std::vector<Draft> spectrum_drafts(std::uint64_t seed);
std::vector<Draft> einsum_drafts(std::uint64_t seed);
std::vector<Draft> composed_drafts(std::uint64_t seed);

}  // namespace assay
