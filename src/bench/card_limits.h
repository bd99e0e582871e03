#pragma once

#include "subject/card.h"

// A GPU's peak rates, from its design. They are in the units of `Limits`, and err high.
namespace assay {

double flop_rate_of(const Card& card, bool has_tf32);

// In a working set of that many bytes.
double bandwidth_of(const Card& card, double bytes);

}  // namespace assay
