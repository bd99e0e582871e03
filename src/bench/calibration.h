#pragma once

#include <vector>

#include "bench/comparison.h"
#include "bench/measure.h"

namespace assay {

// What a subject's comparisons with itself say about the machine and the method.
struct Calibration {
  // The comparisons of the subject with itself that gave a ratio.
  int comparisons = 0;
  // How many of them were called `faster` or `slower`.
  int false_gaps = 0;
  int on_par = 0;
  int covering_one = 0;
  int planted = 0;
  int planted_caught = 0;
  // The least slowdown, as a share, that would have put nine in ten of their intervals wholly above 1.
  double resolution = 0;
};

// The subject three times: slowed by a tenth, as it is, and as the baseline of both. It sets the options to match.
std::vector<Subject> calibrating_subjects(const Subject& subject, BenchOptions& options);

// `label` is that of a subject given to `calibrating_subjects`.
Calibration calibration_of(const std::vector<Comparison>& comparisons, const std::string& label);

Json calibration_json(const Calibration& calibration);

}  // namespace assay
