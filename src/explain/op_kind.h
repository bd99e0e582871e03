#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ops/einsum_plan.h"
#include "program/program.h"

namespace assay {

// What an op spends its time on. Reductions count as elementwise, and solves as factorisations.
enum class OpKind : std::uint8_t { contraction, movement, factorisation, elementwise };

OpKind kind_of(const Op& op);
std::string_view name_of(OpKind kind);
OpKind parse_op_kind(std::string_view name);

// The labels of a pairwise contraction, by their part in a batch of matrix products. Those of extent 1 have none.
struct ProductLabels {
  Labels batch;
  Labels rows;
  Labels summed;
  Labels columns;
};

ProductLabels product_labels(const EinsumPlan& plan, const Contraction& pair);

// "einsum ab,bc->ca of float64 2×3, 3×4"
std::string describe(const Function& function, const Node& node);

}  // namespace assay
