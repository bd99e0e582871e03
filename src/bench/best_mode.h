#pragma once

#include <vector>

#include "bench/measurement.h"
#include "subject/subject.h"

namespace assay {

// The subjects, with each of its modes in place of one that is in the mode `best`.
std::vector<Subject> contenders_for(const std::vector<Subject>& subjects);

// Gives the series of each subject in the mode `best` its fastest verified mode. `heat` is a measurement of the same
// workload on `contenders_for(subjects)`. Where no mode is verified, the series ends with the flaw of one.
void take_best_modes(const Measurement& heat, const std::vector<Subject>& subjects, Measurement& measurement);

// The subject in the mode that a series names, under its own label. An empty name leaves any mode but `best` as it is.
Subject in_measured_mode(const Subject& subject, const std::string& mode);

}  // namespace assay
