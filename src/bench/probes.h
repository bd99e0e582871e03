#pragma once

#include <span>

#include "tensor/shape.h"

// Vectorised kernels that do nothing but load the machine. Each returns the work that it did.
namespace assay {

constexpr int probe_widths = 3;

// Floating-point operations, as multiply-adds in registers. Which width is best depends on the CPU.
double multiply_add(int width, Index turns);

// Bytes read.
double read_through(std::span<const double> memory, Index passes);

// Bytes read and written, by copying one half to the other.
double copy_within(std::span<double> memory, Index passes);

}  // namespace assay
