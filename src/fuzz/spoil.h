#pragma once

#include <vector>

#include "ops/op.h"
#include "tensor/random.h"

namespace assay {

// Ways to make some elements of an ordinary tensor unusual. The remaining elements show whether the trouble spreads.

// Gives one element, and that share of the rest, one of the values.
void scatter(Tensor& tensor, const std::vector<double>& values, double share, Random& random);

// Hides part of each row with −∞, as attention does: its end, or elements at random. One of each row stays.
void mask_rows(Tensor& tensor, Random& random);

// Flattens each row, and raises one of its elements so far that the others' exponentials count only in their sum.
void raise_peaks(Tensor& tensor, const Domain& domain, Random& random);

// Makes every other row a shuffle of small integers and their negatives, so that its sum is zero in any order.
void balance_rows(Tensor& tensor, const Domain& domain, Random& random);

// Keeps one element of each row, or some whole rows, or elements at random, and sets the rest to zero.
void thin_rows(Tensor& tensor, Random& random);

// Gives each row or matrix of a batch its own scale, and often makes one of them constant or singular.
void make_uneven(Tensor& tensor, const Domain& domain, bool are_matrices, Random& random);

}  // namespace assay
