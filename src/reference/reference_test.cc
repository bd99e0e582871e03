#include "ops/gauge.h"
#include "ops/test_uses.h"
#include "program/expansion.h"
#include "program/op_case.h"
#include "reference/fast_answer.h"
#include "reference/slice.h"
#include "reference/wide_reference.h"

namespace assay {
namespace {

// An op with a gauge gives its invariants, since only those have one true value.
Case drawn_case(const Op& op, std::uint64_t seed) {
  Random random(seed, op.name);
  Use use = drawn_use(op, random);
  while (op.gauge && has_spare_basis(op, use.signature)) use = drawn_use(op, random);
  Case test = op_case(op, use.attrs, use.operands, op.gauge != nullptr);
  draw_probes(test, seed);
  return test;
}

Field truth_of(const Op& op, Problem& problem, Check check) {
  WideReference reference(problem, check, 1e9);
  const Truth& truth = reference.truth();
  if (std::ranges::count(truth.certainties, Certainty::settled) != std::ssize(truth.values))
    RC_FAIL(fmt::format("{} of {} is not settled", name_of(check), op.name));
  return truth.values;
}

struct Pairing {
  Extended value = 0;
  Extended magnitude = 0;
};

// The real inner product of the probes with a check's elements.
Pairing paired(const std::vector<std::optional<Tensor>>& probes, const Field& field) {
  Pairing pairing;
  std::size_t entry = 0;
  for (const std::optional<Tensor>& probe : probes) {
    for (Index i = 0; probe && i < probe->size(); ++i) {
      const ExtendedComplex term = std::conj(ExtendedComplex(probe->at(i))) * field.at(entry++);
      pairing = {pairing.value + term.real(), pairing.magnitude + std::abs(term)};
    }
  }
  RC_ASSERT(entry == field.size());
  return pairing;
}

// The two sides come from different differences: one along the direction, and one for each input element.
RC_GTEST_PROP(EveryOp, KeepsTheAdjointIdentity, (std::uint64_t seed)) {
  std::size_t nonzero = 0;
  for (const Op& op : op_table()) {
    const Case test = drawn_case(op, seed);
    if (slots_of(test, Check::jvp).empty()) continue;
    Problem problem(test, false);
    const Pairing forward = paired(test.cotangent, truth_of(op, problem, Check::jvp));
    const Pairing backward = paired(test.direction, truth_of(op, problem, Check::vjp));
    const Extended allowed = epsilon(coarsest_dtype(test.program)) * (forward.magnitude + backward.magnitude);
    if (!std::islessequal(std::abs(forward.value - backward.value), allowed))
      RC_FAIL(fmt::format("{}: {} forward, and {} backward", op.name, forward.value, backward.value));
    nonzero += forward.value != 0 ? 1 : 0;
  }
  RC_ASSERT(nonzero > op_table().size() * 3 / 4);
}

// Random matrices can cost a few digits, and a difference of first derivatives costs more.
void expect_agreement(const std::string& name, const Field& wide, const Field& fast, Check check) {
  constexpr std::array tolerances{1e-11, 1e-9, 1e-5, 1e-3};
  Extended largest = 1;
  for (const ExtendedComplex z : wide) largest = std::max(largest, std::abs(z));
  RC_ASSERT(fast.size() == wide.size());
  for (std::size_t i = 0; i < wide.size(); ++i) {
    if (!std::islessequal(std::abs(fast[i] - wide[i]), tolerances.at(derivative_order(check)) * largest))
      RC_FAIL(fmt::format("{} of {}: {} is not {}", name_of(check), name, fast[i].real(), wide[i].real()));
  }
}

RC_GTEST_PROP(EveryOp, HasOneAnswerInBothTiers, (std::uint64_t seed)) {
  for (const Op& op : op_table()) {
    const Case test = drawn_case(op, seed);
    Problem problem(test, false);
    const Check higher =
        Random(seed, op.name + " order").choice(std::array{Check::jvp2, Check::jvp3, Check::hvp, Check::third});
    // Higher derivatives are slow in the wide tier, and differ from the first in nothing that is particular to an op.
    for (const Check check : {Check::value, Check::jvp, Check::vjp, higher}) {
      if (!has_fast_answer(problem.test().program, check)) break;
      if (check == higher && !Random(seed, op.name + " higher").chance(0.1)) break;
      if (check != Check::value && slots_of(test, Check::jvp).empty()) break;
      expect_agreement(op.name, truth_of(op, problem, check), to_field(FastAnswer(problem, check).truth()), check);
    }
  }
}

RC_GTEST_PROP(EveryOp, IsWhatItsExpansionComputes, (std::uint64_t seed)) {
  for (const Op& op : op_table()) {
    if (is_composite(op) || op.expand == nullptr) continue;
    const Case test = drawn_case(op, seed);
    Case lowered = test;
    lowered.program = expanded(test.program, [](const Op& /*op*/) { return true; });
    Problem own(test, false);
    Problem simpler(lowered, false);
    expect_agreement(op.name, truth_of(op, own, Check::value), truth_of(op, simpler, Check::value), Check::value);
  }
}

RC_GTEST_PROP(EveryOp, HasAnElementsAnswerInItsSlice, (std::uint64_t seed)) {
  std::size_t smaller = 0;
  for (const Op& op : op_table()) {
    const Case test = drawn_case(op, seed);
    Problem problem(test, false);
    for (const Check check : {Check::value, Check::jvp, Check::vjp}) {
      if (check != Check::value && slots_of(test, Check::jvp).empty()) break;
      const Field whole = to_field(FastAnswer(problem, check).truth());
      if (whole.empty()) continue;
      const Index element = Random(seed, op.name + " element").below(std::ssize(whole));
      const std::optional<Slice> slice = slice_at(problem.test(), problem.plan(), check, element, infinity);
      if (!slice) RC_FAIL(op.name);
      Problem part(slice->test, false);
      expect_agreement(op.name, {whole[element]}, {to_field(FastAnswer(part, check).truth()).at(slice->element)},
                       check);
      smaller += check == Check::value && part.work() < problem.work() ? 1 : 0;
    }
  }
  RC_ASSERT(smaller > op_table().size() / 2);
}

// These sizes take the GEMM in einsum, several tasks, both fast transforms, and many runs of a broadcast.
TEST(FastTier, AgreesWithTheWideOneOnItsLargerPaths) {
  struct Trial {
    std::string op;
    std::vector<Shape> shapes;
    Attrs attrs;
  };
  const std::vector<Trial> trials{{"einsum", {{3, 5, 6}, {6, 3, 4}}, {{"equation", "bij,jbk->kbi"}}},
                                  {"einsum", {{5, 5, 7}, {1, 6, 7}}, {{"equation", "iij,ikj->ki"}}},
                                  {"matmul", {{600, 3, 9}, {9, 4}}},
                                  {"mul", {{37, 1, 41}, {23, 1}}},
                                  {"sum", {{3, 9000}}, {{"dim", 0}}},
                                  {"fft", {{2, 70}}, {{"n", 84}}},
                                  {"ifft", {{67}}}};
  for (const Dtype dtype : {Dtype::float64, Dtype::complex128}) {
    for (const Trial& trial : trials) {
      Random random(1, trial.op);
      Case test =
          op_case(op_named(trial.op), trial.attrs,
                  mapped(trial.shapes, [&](const Shape& shape) { return normal_tensor({dtype, shape}, 1, random); }));
      draw_probes(test, 1);
      Problem problem(test, false);
      for (const Check check : {Check::value, Check::jvp, Check::vjp}) {
        const FastAnswer fast(problem, check);
        const Index last = fast.starts().back() - 1;
        const Indices elements{0, last / 2, last};
        WideReference wide(problem, check, 1e9, elements);
        for (std::size_t i = 0; i < elements.size(); ++i) {
          EXPECT_LT(std::abs(fast.element_in(fast.truth(), elements[i]) - wide.truth().values[i]), 1e-11)
              << trial.op << " " << name_of(check);
        }
      }
    }
  }
}

}  // namespace
}  // namespace assay
