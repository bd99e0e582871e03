#pragma once

#include <vector>

#include "ops/op.h"

// The op table, a file per family.
namespace assay {

std::vector<Op> activation_ops();
std::vector<Op> arithmetic_ops();
std::vector<Op> contraction_ops();
std::vector<Op> convolution_ops();
std::vector<Op> eigenvalue_ops();
std::vector<Op> elementary_ops();
std::vector<Op> factorisation_ops();
std::vector<Op> fourier_form_ops();
std::vector<Op> indexing_ops();
std::vector<Op> interpolation_ops();
std::vector<Op> layer_ops();
std::vector<Op> loss_ops();
std::vector<Op> matrix_function_ops();
std::vector<Op> norm_ops();
std::vector<Op> normalisation_ops();
std::vector<Op> ordering_ops();
std::vector<Op> pooling_ops();
std::vector<Op> product_layer_ops();
std::vector<Op> reduction_ops();
std::vector<Op> scattering_ops();
std::vector<Op> selection_ops();
std::vector<Op> sequence_ops();
std::vector<Op> solver_ops();
std::vector<Op> special_ops();
std::vector<Op> structure_ops();
std::vector<Op> tensor_product_ops();
std::vector<Op> triangular_ops();
Op stop_gradient_op();

std::vector<Op> concatenated(const std::vector<std::vector<Op>>& parts);

}  // namespace assay
