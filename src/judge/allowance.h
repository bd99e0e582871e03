#pragma once

#include "tensor/dtype.h"
#include "tensor/shape.h"
#include "wide/wide.h"

namespace assay {

// How far a sound implementation may be from the truth. Every way of grading takes its bounds from here.
class Allowance {
 public:
  // `order` counts the derivatives. In an exact program no op rounds.
  Allowance(Dtype coarsest, int order, bool is_exact = false);

  [[nodiscard]] Extended epsilon() const { return epsilon_; }
  // How many roundings an answer may be off.
  [[nodiscard]] Extended margin() const { return margin_; }

  // The error that rounding can cause in a number of that magnitude, which random replays moved by `spread`.
  [[nodiscard]] Extended rounding(Extended magnitude, Extended spread) const {
    return margin_ * (epsilon_ * magnitude + spread);
  }
  // The most that a sound implementation loses, given what rounding can cause and what the textbook replays lost.
  [[nodiscard]] Extended band(Extended rounding, Extended textbook_loss = 0) const {
    return band_factor_ * rounding + margin_ * textbook_loss;
  }
  // The most standard deviations by which that many different elements of a sound answer are off, in root mean square.
  [[nodiscard]] Extended together(Index count) const;
  // Errors within this share of `rounding` pass together too, however many there are.
  [[nodiscard]] Extended safe_share() const;

 private:
  Extended epsilon_;
  Extended margin_;
  Extended band_factor_;
  Extended together_;
};

}  // namespace assay
