#include "judge/projections.h"

#include <algorithm>

#include "judge/rule.h"

namespace assay {
namespace {

constexpr int projection_count = 3;

class Projector {
 public:
  Projector(Problem& problem, Check check, const Field& got, double work_limit)
      : problem_(&problem), check_(check), got_(&got), work_limit_(work_limit) {
    for (const Slot& slot : slots_of(problem.test(), check)) {
      dtypes_.resize(dtypes_.size() + element_count(slot.type.shape), slot.type.dtype);
    }
  }

  [[nodiscard]] Projection random_projection(Random& random) const {
    Projection projection;
    const auto weight = [&] {
      const double sign = random.sign();
      return sign * random.uniform(0.5, 1);
    };
    for (Index i = 0; i < std::ssize(dtypes_); ++i) {
      const double re = weight();
      projection.emplace_back(i, std::complex<double>(re, is_complex(dtypes_[i]) ? weight() : 0));
    }
    return projection;
  }

  [[nodiscard]] Sighting mark(const Projection& projection) const {
    Reference reference(*problem_, check_, Tier::wide, work_limit_, {projection});
    // Independent errors of the terms add in squares.
    Extended squares = 0;
    for (const auto& [element, weight] : projection) squares += std::norm(ExtendedComplex(weight) * (*got_)[element]);
    const ExtendedComplex got = projected(projection);
    return {mark_entries(reference, {got}, {{Dtype::float64, 1, std::sqrt(squares)}})[0], got};
  }

  [[nodiscard]] Sighting mark(Index element) const {
    const Dtype dtype = dtypes_[element];
    std::vector<Projection> parts{{{element, 1}}};
    Field got{(*got_)[element].real()};
    if (is_complex(dtype)) {
      parts.push_back({{element, {0, 1}}});
      got.emplace_back((*got_)[element].imag());
    }
    Reference reference(*problem_, check_, Tier::wide, work_limit_, parts);
    Extended least = is_finite((*got_)[element]) ? std::abs((*got_)[element]) : 0;
    for (const ExtendedComplex each : *got_) {
      if (problem_->factorises() && is_finite(each)) least = std::max(least, std::abs(each));
    }
    const std::vector<Mark> marks = mark_entries(reference, got, {{real_dtype(dtype), std::ssize(got), least}});
    Mark mark = marks[worst_of(marks)];
    mark.right = {marks.front().right.real(), is_complex(dtype) ? marks.back().right.real() : 0};
    return {mark, (*got_)[element], element};
  }

  // The element that a descent into the half with the larger error ends at.
  [[nodiscard]] Index culprit(Projection terms, Extended error) const {
    while (terms.size() > 1) {
      Projection front(terms.begin(), terms.begin() + std::ssize(terms) / 2);
      Reference reference(*problem_, check_, Tier::wide, work_limit_, {front});
      const Extended front_error = projected(front) - reference.truth().values[0].real();
      if (std::abs(front_error) >= std::abs(error - front_error)) {
        terms = std::move(front);
        error = front_error;
      } else {
        terms.erase(terms.begin(), terms.begin() + std::ssize(front));
        error -= front_error;
      }
    }
    return terms[0].first;
  }

 private:
  [[nodiscard]] Extended projected(const Projection& projection) const {
    Extended total = 0;
    for (const auto& [element, weight] : projection)
      total += (std::conj(ExtendedComplex(weight)) * (*got_)[element]).real();
    return total;
  }

  Problem* problem_;
  Check check_;
  const Field* got_;
  double work_limit_;
  // Of each entry.
  std::vector<Dtype> dtypes_;
};

}  // namespace

Sighting mark_by_projections(Problem& problem, Check check, const Field& got, const JudgingOptions& options) {
  const Projector projector(problem, check, got, options.work_limit);
  const auto nonfinite = std::ranges::find_if_not(got, is_finite);
  if (nonfinite != got.end()) return projector.mark(nonfinite - got.begin());

  Random random(options.seed, "projections");
  std::vector<Sighting> sightings;
  std::vector<Mark> marks;
  for (int i = 0; i < projection_count; ++i) {
    const Projection projection = projector.random_projection(random);
    Sighting sighting = projector.mark(projection);
    if (sighting.mark.grade >= Grade::imprecise) {
      const Sighting element =
          projector.mark(projector.culprit(projection, (sighting.got - sighting.mark.right).real()));
      if (element.mark.grade != Grade::ok) return element;
      // Only an element can convict. An error that is spread thinly over many is a loss of precision.
      sighting.mark.grade = Grade::imprecise;
    }
    sightings.push_back(sighting);
    marks.push_back(sighting.mark);
  }
  Sighting worst = sightings[worst_of(marks)];
  if (worst.mark.grade == Grade::ok && zeros_would_pass(marks)) {
    worst.mark.grade = Grade::undecided;
    worst.mark.reason = Reason::too_little_signal;
  }
  return worst;
}

}  // namespace assay
