#include "fault/bisection.h"

#include <algorithm>
#include <cstdlib>

namespace assay {

Bisection::Bisection(std::vector<Positions> parents)
    : parents_(std::move(parents)), is_suspect_(parents_.size(), true), is_skipped_(parents_.size()) {
  is_suspect_.at(0) = false;
}

Bisection::Positions Bisection::suspects() const {
  Positions left;
  for (std::size_t k = 0; k < parents_.size(); ++k) {
    if (is_suspect_[k]) left.push_back(k);
  }
  return left;
}

std::optional<std::size_t> Bisection::next() const {
  const Positions left = suspects();
  const std::ptrdiff_t middle = (std::ssize(left) - 1) / 2;
  std::optional<std::ptrdiff_t> best;
  // The last is known to have the change.
  for (std::ptrdiff_t k = 0; k + 1 < std::ssize(left); ++k) {
    if (!is_skipped_[left[k]] && (!best || std::abs(k - middle) < std::abs(*best - middle))) best = k;
  }
  return best ? std::optional(left[*best]) : std::nullopt;
}

void Bisection::mark(std::size_t version, bool has_changed) {
  std::vector<bool> leads_to_it(parents_.size());
  leads_to_it.at(version) = true;
  for (std::size_t k = parents_.size(); k-- > 0;) {
    for (const std::size_t parent : leads_to_it[k] ? parents_[k] : Positions()) leads_to_it[parent] = true;
    if (leads_to_it[k] != has_changed) is_suspect_[k] = false;
  }
}

}  // namespace assay
