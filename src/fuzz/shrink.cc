#include "fuzz/shrink.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/stopwatch.h"
#include "fuzz/cuts.h"
#include "fuzz/interruption.h"
#include "fuzz/outline.h"
#include "ops/domain.h"
#include "program/input_domains.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

constexpr int most_retries = 150;

Tensor rounded(Tensor tensor, int bits) {
  const auto round = [&](double x) {
    return std::isnormal(x) ? std::ldexp(std::round(std::ldexp(x, bits - 1 - std::ilogb(x))), std::ilogb(x) + 1 - bits)
                            : x;
  };
  for (Index i = 0; is_floating(tensor.dtype()) && i < tensor.size(); ++i) {
    const std::complex<double> z{round(tensor.at(i).real()), round(tensor.at(i).imag())};
    if (std::max(std::abs(z.real()), std::abs(z.imag())) <= largest_finite(tensor.dtype())) tensor.set(i, z);
  }
  return tensor;
}

std::string kind_of_values(const std::vector<Tensor>& inputs) {
  double largest = 0;
  bool has_small = false;
  for (const Tensor& input : inputs) {
    const double own = is_floating(input.dtype()) ? largest_magnitude(input) : 0;
    largest = std::max(largest, own);
    has_small |= own > 0 && own < 1.0 / 16;
    for (Index i = 0; i < input.size(); ++i) {
      if (!std::isfinite(input.at(i).real())) return "NaN or Inf";
    }
  }
  return largest > 8 ? "large values" : has_small ? "small values" : "particular values";
}

bool has_input_view(const Case& test) {
  return std::ranges::any_of(test.layouts, [](MemoryLayout each) { return each != MemoryLayout::compact; });
}

bool has_cotangent_view(const Case& test) {
  return std::ranges::any_of(counting(std::ssize(test.cotangent)),
                             [&](Index k) { return test.cotangent_layout(k) != MemoryLayout::compact; });
}

bool is_bare_number(const Call& call) { return call.number && call.number->is_bare; }

class Shrinker {
 public:
  Shrinker(Failure failure, const Retry& retry, std::uint64_t seed, double patience)
      : best_(std::move(failure)), retry_(&retry), seed_(seed), patience_(patience) {
    best_.test.checks = {best_.query.check};
  }

  Shrunk run() && {
    if (best_.form.calls.size() > 1) shorten_program();
    while (is_dear() && cut_once()) {
    }
    is_timed_ = false;
    plain_numbers();
    if (!all_plain()) {
      plain_layouts();
      plain_probes();
      plain_values();
    }
    // The steps above determine the trigger, so they run without the time limit. It applies again from here.
    is_timed_ = true;
    while (cut_once()) {
    }
    if (spent_.seconds() <= patience_ || evaluation_work(best_.test.program) <= wide_work) {
      plain_values();
      plain_digits();
    }
    std::string words = trigger();
    return {std::move(best_), std::move(words)};
  }

 private:
  [[nodiscard]] bool is_spent() const {
    return retries_ >= most_retries || (is_timed_ && (spent_.seconds() > longest_shrinking || is_interrupted()));
  }

  // Grading a large failure takes many seconds, which simpler values are not worth.
  [[nodiscard]] bool is_dear() const {
    const double most_cheap_work = best_.query.check == Check::value ? 1e7 : 5e4;
    return evaluation_work(best_.test.program) > most_cheap_work;
  }

  bool accepts(const Form& form, Case test) {
    if (is_spent() || (form.values && !form.values->allows(test.inputs))) return false;
    const std::vector<TensorType> types = types_of(test.inputs);
    if (types == types_of(best_.test.inputs) && is_dear()) return false;
    if (types != types_of(best_.test.inputs) && std::ranges::count(tried_, types) == 0) {
      if (spent_.seconds() > patience_ && !tried_.empty()) return false;
      tried_.push_back(types);
    }
    ++retries_;
    try {
      if (form.traced) form.traced->follow_values(test);
    } catch (const InputError&) {
      return false;
    }
    test.name = form.topic();
    test.checks = best_.test.checks;
    test.are_checks_named = best_.test.are_checks_named;
    if (best_.query.check != Check::value) draw_probes(test, seed_);
    Failure candidate{form, std::move(test), best_.query};
    if (!(*retry_)(candidate)) return false;
    best_ = std::move(candidate);
    return true;
  }

  template <class Edit>
  bool accepts_edit(Edit edit) {
    Case test = best_.test;
    edit(test);
    const Case& old = best_.test;
    const bool is_same = test.inputs == old.inputs && test.direction == old.direction &&
                         test.cotangent == old.cotangent && test.layouts == old.layouts &&
                         test.cotangent_layouts == old.cotangent_layouts;
    return is_same || accepts(Form(best_.form), std::move(test));
  }

  // Tries each run of calls on the values that reach it, from the shortest runs up.
  void shorten_program() {
    const Form whole = best_.form;
    const std::vector<Tensor> values = values_of(whole, best_.test.inputs);
    const int inputs = static_cast<int>(best_.test.inputs.size());
    for (int length = 1; length < std::ssize(whole.calls); ++length) {
      for (int first = 0; first + length <= std::ssize(whole.calls); ++first) {
        const Sketch part = part_of(whole, values, inputs, first, length);
        if (accepts(part.form, part.form.case_for(part.inputs))) return;
      }
    }
  }

  void plain_numbers() {
    Form form = best_.form;
    if (std::ranges::none_of(form.calls, is_bare_number)) return;
    for (Call& call : form.calls) {
      if (call.number) call.number->is_bare = false;
    }
    Case test = best_.test;
    test.program = form.case_for(test.inputs).program;
    accepts(form, std::move(test));
  }

  void plain_layouts() {
    if (!is_gradient(best_.query.check)) best_.test.cotangent_layouts.clear();
    const bool needs_none = accepts_edit([](Case& test) {
      std::ranges::fill(test.layouts, MemoryLayout::compact);
      std::ranges::fill(test.cotangent_layouts, MemoryLayout::compact);
    });
    if (needs_none) return;
    for (const auto layouts : {&Case::layouts, &Case::cotangent_layouts}) {
      for (std::size_t i = 0; i < (best_.test.*layouts).size(); ++i)
        accepts_edit([&](Case& test) { (test.*layouts)[i] = MemoryLayout::compact; });
    }
  }

  void plain_probes() {
    if (best_.query.check == Check::value) {
      best_.test.direction = best_.test.cotangent = {};
      return;
    }
    accepts_edit([&](Case& test) {
      test.direction.clear();
      test.cotangent.clear();
      draw_probes(test, seed_);
    });
  }

  void make_ordinary(Case& test, std::size_t i) const {
    Random random(seed_, test.input_names[i]);
    if (!is_floating(test.inputs[i].dtype()) || i + best_.form.parameter_count() >= test.inputs.size()) return;
    test.inputs[i] = ordinary_tensor(test.inputs[i].type(), input_domain(test.program, i), random);
    const Bounds* bounds = best_.form.values ? best_.form.values->bounds_of(i) : nullptr;
    if (bounds != nullptr) bounds->confine(test.inputs[i], random);
  }

  // Tries plain layouts, probes and values at once, since most faults need nothing special and grading can be slow.
  bool all_plain() {
    return has_plain_values_ = accepts_edit([&](Case& test) {
             for (std::size_t i = 0; i < test.inputs.size(); ++i) make_ordinary(test, i);
             test.layouts = test.cotangent_layouts = {};
             test.direction = test.cotangent = {};
           });
  }

  void plain_values() {
    if (has_plain_values_) return;
    const std::size_t count = best_.test.inputs.size();
    has_plain_values_ = accepts_edit([&](Case& test) {
      for (std::size_t i = 0; i < count; ++i) make_ordinary(test, i);
    });
    for (std::size_t i = 0; count > 1 && !has_plain_values_ && i < count; ++i)
      accepts_edit([&](Case& test) { make_ordinary(test, i); });
  }

  bool cut_once() {
    for (const Cut& cut : cuts_of(best_.test)) {
      if (is_spent()) return false;
      try {
        if (accepts(Form(best_.form), cut_case(best_.form, best_.test, cut))) return true;
      } catch (const InputError&) {
        continue;  // The program does not take those shapes.
      }
    }
    return false;
  }

  void plain_digits() {
    retries_ = 0;
    for (const int bits : {2, 5, 11}) {
      if (accepts_edit([&](Case& test) {
            for (Tensor& input : test.inputs) input = rounded(input, bits);
          }))
        break;
    }
    for (const int bits : {1, 3}) {
      if (accepts_edit([&](Case& test) {
            for (auto* probes : {&test.direction, &test.cotangent}) {
              for (std::optional<Tensor>& probe : *probes) probe = probe ? std::optional(rounded(*probe, bits)) : probe;
            }
          }))
        break;
    }
  }

  [[nodiscard]] std::string trigger() const {
    const Case& test = best_.test;
    if (std::ranges::count(test.inputs, 0, &Tensor::size) > 0) return "an empty tensor";
    std::string words = has_plain_values_ ? plain_trigger : kind_of_values(test.inputs);
    if (has_input_view(test)) words += " in a view";
    if (has_cotangent_view(test)) words += " with a view as cotangent";
    if (std::ranges::any_of(best_.form.calls, is_bare_number)) words += " with a Python number";
    const auto is_scaled = [](const std::optional<Tensor>& probe) {
      return probe && probe->size() > 0 && std::abs(std::log2(largest_magnitude(*probe))) > 1.5;
    };
    const bool has_scaled =
        std::ranges::any_of(test.direction, is_scaled) || std::ranges::any_of(test.cotangent, is_scaled);
    return words + (has_scaled ? " with scaled probes" : "");
  }

  Failure best_;
  const Retry* retry_;
  std::uint64_t seed_;
  double patience_;
  int retries_ = 0;
  Stopwatch spent_;
  bool is_timed_ = true;
  std::vector<std::vector<TensorType>> tried_;
  bool has_plain_values_ = false;
};

}  // namespace

bool has_view(const Case& test) { return has_input_view(test) || has_cotangent_view(test); }

Shrunk shrink(Failure failure, const Retry& retry, std::uint64_t seed, double patience) {
  return Shrinker(std::move(failure), retry, seed, patience).run();
}

}  // namespace assay
