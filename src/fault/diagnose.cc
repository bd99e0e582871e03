#include "fault/diagnose.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "base/lists.h"
#include "base/stopwatch.h"
#include "fault/drawer.h"
#include "fault/special_values.h"
#include "fault/symptom.h"
#include "fault/traits.h"
#include "fuzz/hunt.h"
#include "ops/domain.h"
#include "program/input_domains.h"
#include "program/op_case.h"

namespace assay {
namespace {

// Past these, a subject that is slow to answer gets no further shapes, and then only the fewest fresh cases.
constexpr double shape_seconds = 15;
constexpr double testing_seconds = 25;
constexpr int draws = 4;
constexpr double usual_jitter = 0x1p-10;

template <class Choice>
void add_side(Sides<Choice>& sides, const Choice& choice, const TrialCounts& counts) {
  if (counts.failed > 0) sides.failing.push_back(choice);
  if (counts.all_pass()) sides.passing.push_back(choice);
}

class Diagnostician {
 public:
  Diagnostician(Lab& lab, const Subject& subject, Located& failure, std::uint64_t seed)
      : lab_(&lab),
        subject_(&subject),
        specimen_(&failure.specimen),
        first_(&failure.trial),
        drawer_(failure.specimen, seed),
        dtype_(main_dtype(failure.specimen.test)) {
    draw_probes(specimen_->test, seed);
    diagnosis_.op = failure.op;
    diagnosis_.is_by_ratios = specimen_->is_by_ratios;
  }

  Diagnosis run() && {
    vary_views();
    vary_probes();
    vary_values();
    vary_dtypes();
    vary_nestings();
    vary_modes();
    vary_shapes();
    // The cases that refute the traits improve them, and then only new ones can test them.
    if (!test_both_sides() && spent_.seconds() < testing_seconds) test_both_sides();
    diagnosis_.verdict = first_->verdict;
    failures_.push_back(first_->verdict);
    std::tie(diagnosis_.symptom, diagnosis_.factor) = common_symptom(failures_, first_->has_died);
    return std::move(diagnosis_);
  }

 private:
  using Draw = std::function<std::optional<Case>()>;

  [[nodiscard]] bool is_kernel() const { return subject_->is_kernel(); }
  Condition& condition() { return diagnosis_.condition; }

  TrialCounts tried(const std::optional<Case>& test, const Query& query, const Subject& subject) {
    if (!test) return {};
    latest_ = lab_->run(subject, *test, query, specimen_->is_by_ratios);
    return {latest_.has_failed() && fail_alike(latest_.verdict, first_->verdict) ? 1 : 0, latest_.has_passed() ? 1 : 0};
  }
  TrialCounts tried(const std::optional<Case>& test) { return tried(test, first_->query, *subject_); }

  TrialCounts sample(int count, const Draw& draw, const Query& query, const Subject& subject) {
    TrialCounts total;
    for (int i = 0; i < count; ++i) total += tried(draw(), query, subject);
    return total;
  }
  TrialCounts sample(const Condition& candidate) {
    return sample(draws, own_shapes(candidate), first_->query, *subject_);
  }
  Draw own_shapes(const Condition& candidate) {
    return [this, candidate] { return drawer_.filled(specimen_->test, candidate); };
  }

  // Makes the edited case the specimen if it still fails.
  template <class Edit>
  bool still_fails(Edit edit) {
    Case test = specimen_->test;
    edit(test);
    std::optional<Case> admitted = drawer_.admitted(std::move(test));
    if (admitted) draw_probes(*admitted, drawer_.random().bits());
    if (tried(admitted).failed == 0) return false;
    specimen_->test = std::move(*admitted);
    *first_ = latest_;
    return true;
  }

  void vary_views() {
    if (!has_view(specimen_->test) || still_fails([](Case& test) { test.layouts = test.cotangent_layouts = {}; }))
      return;
    condition().is_of_cotangent = still_fails([](Case& test) { test.layouts = {}; });
    const auto layouts = condition().is_of_cotangent ? &Case::cotangent_layouts : &Case::layouts;
    for (const MemoryLayout view : every_layout()) {
      if (view == MemoryLayout::compact || (view == MemoryLayout::expanded && !condition().is_of_cotangent)) continue;
      Case test = specimen_->test;
      std::ranges::replace_if(test.*layouts, [](MemoryLayout each) { return each != MemoryLayout::compact; }, view);
      if (std::ranges::count(specimen_->test.*layouts, view) > 0 || tried(test).failed > 0)
        condition().views.push_back(view);
    }
  }

  void vary_probes() {
    const auto is_scaled = [](const std::optional<Tensor>& probe) {
      return probe && largest_magnitude(*probe) > 0 && std::abs(std::log2(largest_magnitude(*probe))) > 3;
    };
    const Case& own = specimen_->test;
    if (first_->query.check == Check::value ||
        (std::ranges::none_of(own.direction, is_scaled) && std::ranges::none_of(own.cotangent, is_scaled)))
      return;
    condition().needs_scaled_probes = !still_fails([](Case& test) { test.direction = test.cotangent = {}; });
  }

  [[nodiscard]] Condition with_values(Values values, double level = 0) const {
    Condition candidate = diagnosis_.condition;
    candidate.values = values;
    candidate.level = level;
    return candidate;
  }

  bool take_if_failing(const Condition& candidate) {
    const bool is_failing = sample(candidate).mostly_fail();
    if (is_failing) condition() = candidate;
    return is_failing;
  }

  // Brings the fresh values ever closer to the stored ones.
  bool take_nearest_failing(Condition candidate, std::initializer_list<double> jitters) {
    return std::ranges::any_of(jitters, [&](double jitter) {
      candidate.jitter = jitter;
      return take_if_failing(candidate);
    });
  }

  bool needs_a_sign() {
    const Case& own = specimen_->test;
    // A library may give a number where a negative input should give NaN.
    const auto has_both_signs = [&](Index k) {
      return input_domain(own.program, k).low < 0 || has_values({Values::negative}, own, {k});
    };
    if (factorises(own.program) || !std::ranges::all_of(specimen_->arguments_of(own), has_both_signs)) return false;
    const std::array signs{Values::negative, Values::positive};
    const std::array counts{sample(with_values(signs[0])), sample(with_values(signs[1]))};
    for (const int side : {0, 1}) {
      if (counts.at(side).failed == draws && counts.at(1 - side).passed == draws) condition().values = signs.at(side);
    }
    return condition().values != Values::particular;
  }

  void find_special_operands() {
    const Indices arguments = specimen_->arguments_of(specimen_->test);
    for (const Index k : arguments.size() > 1 ? arguments : Indices()) {
      const auto make_ordinary = [&](Case& test) {
        test.inputs[k] = ordinary_tensor(test.inputs[k].type(), input_domain(test.program, k), drawer_.random());
      };
      if (!still_fails(make_ordinary)) condition().operands.push_back(k);
    }
  }

  // Halves the way between the stored extreme and ordinary values, on a logarithmic scale. Nothing if those fail too.
  std::optional<double> threshold_of(const SpecialValues& extreme, const Indices& operands) {
    constexpr int halvings = 14;
    const auto at = [&](double reach) {
      return tried(drawer_.admitted(at_reach(specimen_->test, extreme.values, operands, reach)));
    };
    if (at(0).failed > 0) return std::nullopt;
    double low = 0;
    double high = 1;
    for (int step = 0; step < halvings && (high - low) * std::abs(std::log(extreme.level)) > 0.01; ++step)
      (at((low + high) / 2).failed > 0 ? high : low) = (low + high) / 2;
    return magnitude_at(high, extreme.level);
  }

  // A failure that needs both a large and a small number is named, and so ranked, by the one that is further from 1.
  bool take_if_extreme(const std::vector<SpecialValues>& specials, const Indices& operands) {
    std::vector<Condition> needs;
    for (const SpecialValues& each : specials) {
      if (const std::optional<double> level = is_magnitude(each.values) ? threshold_of(each, operands) : std::nullopt)
        needs.push_back(with_values(each.values, *level));
    }
    std::ranges::sort(needs, std::greater(), [](const Condition& each) { return std::abs(std::log(each.level)); });
    return std::ranges::any_of(needs,
                               [&](const Condition& each) { return take_nearest_failing(each, {0.1, usual_jitter}); });
  }

  bool take_if_special(const SpecialValues& special) {
    const Condition candidate = with_values(special.values, special.level);
    return special.values < Values::nearly_singular ? take_if_failing(candidate)
                                                    : take_nearest_failing(candidate, {usual_jitter, 0});
  }

  void vary_values() {
    if (needs_a_sign() || take_if_failing(with_values(Values::ordinary))) return;
    find_special_operands();
    const Indices operands = drawer_.operands_of(specimen_->test, condition());
    const auto changing = [&](auto change) {
      return [&operands, change](Case& test) {
        for (const Index k : operands) change_parts(test.inputs[k], change);
      };
    };
    // A fault of all large inputs shows at infinity too.
    if (std::ranges::count(special_values_of(specimen_->test, operands), Values::infinite, &SpecialValues::values) > 0)
      still_fails(changing([&](double x) { return std::isinf(x) ? std::copysign(largest_finite(dtype_) / 4, x) : x; }));
    Case flipped = specimen_->test;
    changing([](double x) { return x == 0 ? -x : x; })(flipped);
    if (tried(flipped).passed > 0 && take_if_failing(with_values(Values::signed_zero))) return;
    const std::vector<SpecialValues> specials = special_values_of(specimen_->test, operands);
    bool has_tried_extremes = false;
    for (const SpecialValues& each : specials) {
      if (!is_magnitude(each.values) && take_if_special(each)) return;
      if (is_magnitude(each.values) && !std::exchange(has_tried_extremes, true) && take_if_extreme(specials, operands))
        return;
    }
    for (const Index k : operands)
      condition().level = std::max(condition().level, largest_magnitude(specimen_->test.inputs[k]));
    take_nearest_failing(condition(), {usual_jitter, 0x1p-20, 0x1p-40, 0});
  }

  void vary_dtypes() {
    condition().dtypes.failing = {dtype_};
    // A kernel's author has named the dtypes that it takes.
    for (const Dtype dtype : is_kernel() || !is_floating(dtype_) ? std::vector<Dtype>() : floating_dtypes()) {
      const Draw draw = [&] { return drawer_.filled(drawer_.resized(dtype), condition()); };
      if (dtype != dtype_) add_side(condition().dtypes, dtype, sample(draws - 1, draw, first_->query, *subject_));
    }
    std::ranges::sort(condition().dtypes.failing);
  }

  void vary_nestings() {
    for (const Query& query : queries_of_order(derivative_order(first_->query.check))) {
      const bool is_own = query.nesting == first_->query.nesting;
      add_side(condition().nestings, query.nesting, is_own ? TrialCounts{1} : tried(specimen_->test, query, *subject_));
    }
  }

  void vary_modes() {
    for (const Mode mode : subject_->modes) {
      const Subject other = subject_->with_mode(mode);
      if (mode != subject_->mode && (is_kernel() || other.compiles_slowly())) continue;
      add_side(condition().modes, std::string(name_of(mode)),
               mode == subject_->mode ? TrialCounts{1} : tried(specimen_->test, first_->query, other));
    }
  }

  // An outline counts as passing only if it does so twice, since a fault need not show on all values.
  bool sort_outline(const std::optional<Case>& outline) {
    for (int attempt = 0; outline && attempt < 2; ++attempt) {
      const TrialCounts counts = tried(drawer_.filled(outline, condition()));
      if (counts.failed > 0) failing_.push_back(*outline);
      if (counts.passed == 0) return counts.failed > 0;
    }
    if (outline) passing_.push_back(*outline);
    return false;
  }

  void vary_shapes() {
    constexpr int drawn_outlines = 24;
    const auto has_time = [&] { return spent_.seconds() < shape_seconds; };
    failing_ = {specimen_->test};
    Index longest = 1;
    for (const Index k : specimen_->arguments_of(specimen_->test)) {
      for (const Index extent : specimen_->test.inputs[k].shape()) longest = std::max(longest, extent);
    }
    for (Index low = 1, high = longest; high - low > 1 && specimen_->form && has_time();)
      (sort_outline(drawer_.resized(dtype_, longest, (low + high) / 2)) ? high : low) = (low + high) / 2;
    for (const Case& outline : drawer_.neighbours(dtype_)) {
      if (has_time()) sort_outline(outline);
    }
    for (int i = 0; i < drawn_outlines && has_time(); ++i) sort_outline(drawer_.any_outline(dtype_));
  }

  // Each gives cases that miss one part of the condition.
  std::vector<Draw> ways_outside() {
    const Condition& own = condition();
    std::vector<Draw> ways;
    const auto add = [&](const auto& edit) {
      Condition other = own;
      edit(other);
      ways.emplace_back([this, other] { return drawer_.filled(drawer_.resized(dtype_), other); });
    };
    if (own.values != Values::ordinary) {
      const Values opposite = own.values == Values::negative ? Values::positive : Values::negative;
      add([&](Condition& other) { other.values = own.values <= Values::positive ? opposite : Values::ordinary; });
    }
    if (!own.views.empty()) add([](Condition& other) { other.views.clear(); });
    if (own.needs_scaled_probes) add([](Condition& other) { other.needs_scaled_probes = false; });
    if (!own.dtypes.passing.empty()) {
      ways.emplace_back(
          [&] { return drawer_.filled(drawer_.resized(drawer_.random().choice(own.dtypes.passing)), own); });
    }
    if (!own.traits.empty())
      ways.emplace_back([&] { return drawer_.filled(drawer_.outline_with(dtype_, own.traits, false), own); });
    return ways;
  }

  // Whether the fresh cases bear the traits out.
  bool test_both_sides() {
    const Op* op = specimen_->op();
    condition().traits = telling_traits(failing_, passing_, op);
    // Special values are easier to hit exactly in a small case, which says nothing about the fault.
    if (condition().values != Values::ordinary)
      std::erase_if(condition().traits, [](const Trait& trait) { return trait.kind >= Trait::short_axes; });
    TrialCounts& inside = diagnosis_.inside = {};
    TrialCounts& outside = diagnosis_.outside = {};
    const std::vector<Draw> ways = ways_outside();
    bool holds = true;
    for (int i = 0; i < cases_on_each_side && (i < draws || spent_.seconds() < testing_seconds); ++i) {
      const std::optional<Case> fresh = drawer_.inside(condition());
      // Near 1 alone, any rounding towards zero would look like a result of zero.
      const TrialCounts in = tried(i % 3 == 2 ? drawer_.rescaled(fresh, condition()) : fresh);
      inside += in;
      if (in.failed > 0) failures_.push_back(latest_.verdict);
      const std::optional<Case> other = ways.empty() ? std::nullopt : ways[i % ways.size()]();
      const TrialCounts out = tried(other);
      outside += out;
      if (out.failed == 0 || has_traits(condition().traits, *other, op)) continue;
      failing_.push_back(*other);
      holds = false;
    }
    return holds;
  }

  Lab* lab_;
  const Subject* subject_;
  Specimen* specimen_;
  Trial* first_;
  Drawer drawer_;
  Dtype dtype_;
  Stopwatch spent_;
  Diagnosis diagnosis_;
  Trial latest_;
  // Outlines, by what they did under the rest of the condition.
  std::vector<Case> failing_;
  std::vector<Case> passing_;
  std::vector<Verdict> failures_;
};

}  // namespace

Diagnosis diagnose(Lab& lab, const Subject& subject, Located& failure, std::uint64_t seed) {
  return Diagnostician(lab, subject, failure, seed).run();
}

bool predicts(const Diagnosis& diagnosis, const Located& failure, Mode mode) {
  const Condition& condition = diagnosis.condition;
  const Specimen& specimen = failure.specimen;
  const auto among = [](const auto& choices, const auto& own) { return std::ranges::count(choices, own) > 0; };
  return diagnosis.outcome == Diagnosis::found && diagnosis.op == failure.op &&
         fail_alike(diagnosis.verdict, failure.trial.verdict) &&
         misbehaviour_of(diagnosis.verdict) == misbehaviour_of(failure.trial.verdict) &&
         among(condition.nestings.failing, failure.trial.query.nesting) &&
         among(condition.modes.failing, std::string(name_of(mode))) &&
         !among(condition.dtypes.passing, main_dtype(specimen.test)) && !condition.needs_scaled_probes &&
         (condition.views.empty() || has_view(specimen.test)) &&
         has_traits(condition.traits, specimen.test, specimen.op()) &&
         has_values(condition, specimen.test, specimen.arguments_of(specimen.test));
}

}  // namespace assay
