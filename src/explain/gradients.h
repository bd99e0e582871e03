#pragma once

#include <optional>

#include "explain/pieces.h"

// Programs that do one part of automatic differentiation.
namespace assay {

// Each forward pass runs, with its recording or without, and then a backward pass that does not reach it. The operands
// stand in for their gradients.
Program with_idle_backward_passes(const Program& program, bool records);

// The single ops of `primal` that lie on the way of a gradient in `program`, whose primal that is. Each has in `wrt`
// the operands that need one. Their bodies are still the ops alone.
Pieces differentiated_ops(const Program& program, const Program& primal);

// The gradient of the sum of the piece's results, by its `wrt` or else by all floating operands. Nothing where it has
// no floating operand or result.
std::optional<Piece> gradient_of(Piece piece);
// The gradient of the sum of those operands themselves. It has all the cost of the other but the op's own.
Piece bare_gradient_of(Piece piece);

}  // namespace assay
