#pragma once

#include "ops/composite.h"

namespace assay {

// How a window slides along one axis.
struct Window {
  Index size = 1;
  Index stride = 1;
  Index padding = 0;
  Index dilation = 1;
  // Whether a last window may hang over the end of the padding.
  bool rounds_up = false;

  [[nodiscard]] Index span() const { return dilation * (size - 1) + 1; }
  // Its positions along an axis of that extent. Throws an InputError if it has none.
  [[nodiscard]] Index count(Index extent) const;
};

// One for each size, from the attributes `stride`, `padding`, `dilation` and `ceil_mode`, where the op has them. A null
// stride is the size.
std::vector<Window> windows_of(const Indices& sizes, const Attrs& attrs);

// Turns the last axes, one for each window, into the windows' positions, and appends an axis for each window's inside.
Term unfolded(Term x, const std::vector<Window>& windows, double padding_value);

// Throws an InputError unless the operand has channels, that many further axes, and perhaps a batch axis.
void require_images(const Term& x, Index axes);

}  // namespace assay
