#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "judge/coverage.h"

namespace assay {

// One thing that the gate looked at.
struct GateItem {
  // From best to worst. `skipped` leaves nothing to compare, and `known` fails on the base too.
  enum Outcome : std::uint8_t { passed, skipped, known, waived, unverified, blocked };

  std::string stage;
  std::string name;
  Outcome outcome = passed;
  std::string detail;
  // The case that shows a failure, from the run's folder.
  std::string file;
};

// The `gate` of a run, from which the rest is written.
Json gate_json(const std::string& base, const std::string& head, const std::vector<GateItem>& items,
               const Coverage& coverage);

// One line that says what the gate could not verify. Empty where there is nothing.
std::string gate_doubt(const std::vector<GateItem>& items);

std::string gate_text(const Json& gate);
std::string gate_markdown(const Json& gate);
std::string gate_junit(const Json& gate);

}  // namespace assay
