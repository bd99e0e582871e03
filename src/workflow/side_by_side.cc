#include "workflow/side_by_side.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "judge/reason.h"
#include "oracle/sweep.h"
#include "workflow/regression.h"

namespace assay {
namespace {

// Two answers agree if they differ by at most this many epsilons, within which no digit can be lost.
constexpr double agreement = 2;
// Where a ladder's answers differ, this many positions are graded at even steps, and this many of the most distant.
constexpr std::size_t spaced_rungs = 48;
constexpr std::size_t farthest_rungs = 16;

// The distance relative to the larger of the two, and 2 where only one is finite.
double distance_of(std::complex<double> a, std::complex<double> b) {
  const auto is_same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  if (is_same(a.real(), b.real()) && is_same(a.imag(), b.imag())) return 0;
  const double distance = std::abs(a - b) / std::max(std::abs(a), std::abs(b));
  return std::isfinite(distance) ? distance : 2;
}

bool have_same_shapes(const Answer& head, const Answer& base) {
  return head.status == Answer::ok && base.status == Answer::ok &&
         std::ranges::equal(head.tensors, base.tensors, {}, &Tensor::shape, &Tensor::shape);
}

// Calls `visit` with the position and the distance of each element that differs, until it returns false.
template <class Visit>
bool for_each_difference(const Op& op, const Answer& head, const Answer& base, Visit visit) {
  for (std::size_t k = 0; k < head.tensors.size(); ++k) {
    if (head.tensors[k] == base.tensors[k]) continue;
    const double allowed = op.rounding == Rounding::none ? 0 : agreement * epsilon(base.tensors[k].dtype());
    for (Index i = 0; i < head.tensors[k].size(); ++i) {
      const double distance = distance_of(head.tensors[k].at(i), base.tensors[k].at(i));
      if (distance > allowed && !visit(i, distance)) return false;
    }
  }
  return true;
}

bool agree(const Op& op, const Answer& head, const Answer& base) {
  return have_same_shapes(head, base) && for_each_difference(op, head, base, [](Index, double) { return false; });
}

// Whether each position of the answer depends on that position of the inputs alone.
bool is_ladder(const Op& op, const Case& test) {
  const Index length = test.inputs[0].size();
  const auto is_vector = [&](const Tensor& input) { return input.shape() == Shape{length}; };
  return broadcasts_freely(op) && length > 0 && std::ranges::all_of(test.inputs, is_vector);
}

bool has_ladders_shape(const Case& ladder, const Response& response) {
  const auto shape_of = [](const Slot& slot) { return slot.type.shape; };
  return response.answer.status == Answer::ok &&
         std::ranges::equal(response.answer.tensors, slots_of(ladder, response.query.check), {}, &Tensor::shape,
                            shape_of);
}

Indices rungs_to_grade(const Op& op, const Answer& head, const Answer& base) {
  std::map<Index, double> distances;
  if (have_same_shapes(head, base)) {
    for_each_difference(op, head, base, [&](Index i, double distance) {
      distances[i] = std::max(distances[i], distance);
      return true;
    });
  } else {
    for (Index i = 0; i < head.tensors[0].size(); ++i) distances[i] = 0;
  }
  std::vector<std::pair<Index, double>> all(distances.begin(), distances.end());
  Indices rungs;
  for (std::size_t k = 0; k < spaced_rungs; ++k) rungs.push_back(all[k * all.size() / spaced_rungs].first);
  std::ranges::stable_sort(all, std::greater(), &std::pair<Index, double>::second);
  for (std::size_t k = 0; k < std::min(farthest_rungs, all.size()); ++k) rungs.push_back(all[k].first);
  std::ranges::sort(rungs);
  rungs.erase(std::ranges::unique(rungs).begin(), rungs.end());
  return rungs;
}

Response at_rung(const Response& response, Index position, bool is_whole) {
  const Answer& answer = response.answer;
  if (!is_whole) return response;
  Response part{response.worker, response.query, {.declarations = answer.declarations}};
  for (const Tensor& tensor : answer.tensors) part.answer.tensors.push_back(element_of(tensor, position));
  return part;
}

// The verdicts of the head and of the base at the position where the head comes off worst.
std::pair<Index, std::vector<Verdict>> worst_rung(const Op& op, const Case& ladder, const Response& head,
                                                  const Response& base, const JudgingOptions& options) {
  std::pair<Index, std::vector<Verdict>> worst;
  std::pair<GateItem::Outcome, Grade> worst_rank;
  const bool base_is_whole = has_ladders_shape(ladder, base);
  for (const Index position : rungs_to_grade(op, head.answer, base.answer)) {
    std::vector<Verdict> verdicts = grade_all(
        rung_of(ladder, position), {at_rung(head, position, true), at_rung(base, position, base_is_whole)}, options);
    const std::pair rank(outcome_of_difference(verdicts[0], verdicts[1]), verdicts[0].grade);
    if (!worst.second.empty() && rank <= worst_rank) continue;
    worst = {position, std::move(verdicts)};
    worst_rank = rank;
    if (rank.first == GateItem::blocked && fails(rank.second)) break;
  }
  return worst;
}

}  // namespace

SideBySide grade_side_by_side(const Op& op, const Case& test, const std::vector<Response>& responses,
                              std::uint64_t seed) {
  // A sweep has many cases, so the wide tier takes only the small ones.
  const JudgingOptions options{.seed = seed, .work_limit = 3e4, .uses_cache = false};
  const std::size_t queries = responses.size() / 2;
  SideBySide result{std::vector(2 * queries, Verdict{.grade = Grade::ok}), std::vector<std::optional<Index>>(queries)};
  std::vector<std::size_t> places;
  std::vector<Response> differing;
  for (std::size_t q = 0; q < queries; ++q) {
    const Response& head = responses[q];
    const Response& base = responses[queries + q];
    if (agree(op, head.answer, base.answer)) continue;
    if (is_ladder(op, test) && has_ladders_shape(test, head)) {
      auto [position, verdicts] = worst_rung(op, test, head, base, options);
      result.rungs[q] = position;
      result.verdicts[q] = std::move(verdicts[0]);
      result.verdicts[queries + q] = std::move(verdicts[1]);
    } else {
      places.insert(places.end(), {q, queries + q});
      differing.insert(differing.end(), {head, base});
    }
  }
  if (differing.empty()) return result;
  std::vector<Verdict> verdicts = grade_all(test, differing, options);
  for (std::size_t k = 0; k < places.size(); ++k) result.verdicts[places[k]] = std::move(verdicts[k]);
  return result;
}

GateItem::Outcome outcome_of_difference(const Verdict& head, const Verdict& base) {
  const GateItem::Outcome outcome = outcome_of(head, base);
  const bool is_unknown = head.reason == Reason::too_large || head.reason == Reason::unsettled;
  return outcome == GateItem::skipped && is_unknown && has_sound_answer(base) ? GateItem::unverified : outcome;
}

}  // namespace assay
