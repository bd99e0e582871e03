#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "explain/gradients.h"
#include "explain/holders.h"
#include "explain/profile.h"
#include "explain/replays.h"
#include "explain/rewrite.h"
#include "explain/shares.h"
#include "explain/tiny.h"
#include "explain/unit.h"
#include "ops/domain.h"
#include "program/expansion.h"
#include "program/op_case.h"

namespace assay {
namespace {

// Three restarts of one round, on a machine that runs at another speed in each.
Experiment with_gap(const std::string& name, double gap) {
  Experiment result{name};
  for (const double speed : {1.0, 2.0, 0.5}) {
    result.seconds[0].push_back({speed * (1 + gap)});
    result.seconds[1].push_back({speed});
  }
  return result;
}

double share(const Attribution& attribution, const std::string& cause) {
  return std::ranges::find(attribution.causes, cause, &Share::cause)->share.estimate;
}

Explanation overlapping() {
  return {.experiments = {with_gap("whole", 10), with_gap("steady allocator", 9), with_gap("primal", 7),
                          with_gap("tiny", 1), with_gap("products", 3), with_gap("products, tiny", 0.5),
                          with_gap("contractions and movements", 9), with_gap("contractions and movements, tiny", 1)}};
}

TEST(Shares, AreNotRescaledAndTheRemainderCountsByItsSize) {
  const Attribution found = attribute(overlapping());
  EXPECT_EQ(found.causes[0].cause, "layout");
  for (const auto& [cause, right] : std::map<std::string, double>{
           {"allocation", 0.1}, {"autodiff", 0.2}, {"dispatch", 0.1}, {"gemm", 0.25}, {"layout", 0.55}, {"fusion", 0}})
    EXPECT_NEAR(share(found, cause), right, 1e-12) << cause;
  EXPECT_NEAR(found.remainder.estimate, -0.2, 1e-12);
  EXPECT_NEAR(found.unexplained().low, 0.2, 1e-12);
}

TEST(Shares, OfAnExperimentThatCouldNotRunGoToTheRemainder) {
  Explanation explanation = overlapping();
  explanation.experiments[4] = {"products", "unsupported"};
  const Attribution found = attribute(explanation);
  EXPECT_EQ(share(found, "gemm"), 0);
  EXPECT_EQ(std::ranges::find(found.causes, "layout", &Share::cause)->problem, "unsupported");
  EXPECT_NEAR(found.remainder.estimate, 0.6, 1e-12);
}

TEST(Shares, OfAutodiffComeFromTheirOwnExperimentsAndLeaveARemainder) {
  const Attribution found =
      attribute({.experiments = {with_gap(experiment::whole, 10), with_gap(experiment::steady_allocator, 10),
                                 with_gap(experiment::primal, 0), with_gap(experiment::recorded, 1.5),
                                 with_gap(experiment::unrecorded, 0.5), with_gap(experiment::unit_whole, 4),
                                 with_gap(experiment::unit_primal, 0), with_gap(experiment::gradients, 5),
                                 with_gap(experiment::without_kernels, 1)}});
  EXPECT_NEAR(share(found, cause::recording), 0.1, 1e-12);
  EXPECT_NEAR(share(found, cause::graph), 0.3, 1e-12);
  EXPECT_NEAR(share(found, cause::backward_kernels), 0.4, 1e-12);
  EXPECT_NEAR(found.remainder.estimate, 0.2, 1e-12);
}

// The gradient of sum(tanh(linear(x, w))[1:] * exp(c)) by w alone.
Program training_step() {
  const std::vector<TensorType> types{{Dtype::float64, {6, 5}}, {Dtype::float64, {4, 5}}, {Dtype::float64, {5, 4}}};
  Program program;
  Builder loss(program, types);
  const ValueId rows = loss.apply("narrow", {loss.apply("tanh", {loss.apply("linear", {0, 1})})},
                                  {{"dim", 0}, {"start", 1}, {"length", 5}});
  loss.finish({loss.apply("sum", {loss.apply("mul", {rows, loss.apply("exp", {2})})})});
  Builder entry(program, types);
  entry.finish(entry.add("value_and_grad", {0, 1, 2}, {{"function", 0}, {"wrt", Indices{1}}}));
  return program;
}

TEST(Gradients, AreTakenOnlyOfTheOpsAndOperandsOnTheWay) {
  std::map<std::string, Indices> found;
  for (const Piece& each : differentiated_ops(training_step(), primal_of(training_step())))
    found[each.op().op->name] = each.wrt;
  EXPECT_EQ(found, (std::map<std::string, Indices>{
                       {"linear", {1}}, {"tanh", {0}}, {"narrow", {0}}, {"mul", {0}}, {"sum", {0}}}));
}

TEST(Gradients, AnUnreadForwardPassSurvivesTheLoweringOfItsOps) {
  for (const bool records : {true, false}) {
    const Program idle = expanded(with_idle_backward_passes(training_step(), records), [](const Op&) { return true; });
    EXPECT_EQ(run_counts(idle).back()[0], 1);
    EXPECT_EQ(differentiated_functions(idle)[0], records);
  }
}

TEST(SingleElements, KeepEveryOpOfTheGraph) {
  const Program program = on_single_elements(Case{.program = training_step()}).program;
  EXPECT_EQ(ops_used(program), ops_used(training_step()));
  for (const TensorType& type : program.functions[0].values) EXPECT_EQ(element_count(type.shape), 1);
}

TEST(Holders, AreTheLibrarysFunctionsThatTheFasterSideCannotAccountFor) {
  const FrameFiles files{
      {"assay_worker::run", "worker"}, {"graph::build", "worker"}, {"<graph::Key as core::Eq>::eq", "worker"},
      {"gemm", "libblas.so.3"},        {"malloc", "libc.so.6"},    {"graph::hash", "worker"},
      {"graph::sort", "worker"}};
  const auto holders = [&](const Stacks& stacks, double gap) {
    Explanation explanation{.experiments = {with_gap(experiment::whole, gap)}};
    explanation.profiles[0].library_functions = library_functions_in(stacks, files);
    return holders_of(explanation);
  };
  const GapHolders one = holders({{{"assay_worker::run", "graph::build", "<graph::Key as core::Eq>::eq", "malloc"}, 80},
                                  {{"assay_worker::run", "gemm"}, 20}},
                                 9);
  ASSERT_EQ(one.functions.size(), 1);
  EXPECT_EQ(one.functions[0].home, "graph");
  EXPECT_NEAR(one.of_gap, 0.7 / 0.9, 1e-9);
  const GapHolders spread = holders({{{"assay_worker::run", "graph::build", "graph::hash"}, 24},
                                     {{"assay_worker::run", "graph::build", "graph::sort"}, 24},
                                     {{"assay_worker::run", "graph::build"}, 24},
                                     {{"assay_worker::run", "malloc"}, 28}},
                                    9);
  EXPECT_TRUE(spread.with_callees);
  EXPECT_EQ(spread.functions.at(0).name, "graph::build");
  EXPECT_EQ(holders({{{"gemm"}, 60}, {{"malloc"}, 40}}, 0.2).of_gap, 0);
}

TEST(Shares, NeedAGap) { EXPECT_TRUE(attribute({.experiments = {with_gap("whole", 0.01)}}).causes.empty()); }

TEST(TinyTwin, OfEveryExampleOfEveryOpHasThatOpAndNoLargerOperand) {
  for (const Op& op : op_table()) {
    for (const Example& example : op.examples) {
      std::vector<Tensor> inputs;
      const Dtype dtype = accepts(op, Dtype::float64) ? Dtype::float64 : Dtype::complex128;
      if (!accepts(op, dtype)) continue;
      inputs.reserve(example.shapes.size());
      for (const Shape& shape : example.shapes) inputs.emplace_back(TensorType{dtype, shape});
      for (const auto& [position, tensor] : example.given) inputs.at(position) = tensor;
      const Program program = op_case(op, example.attrs, inputs).program;
      const Piece twin = tiny_twins(function_bodies(program), 0).at(0);
      EXPECT_EQ(ops_used(Program{{twin.body}}), ops_used(program)) << op.name;
      EXPECT_LE(cost_of(Program{{twin.body}}), cost_of(program)) << op.name;
    }
  }
}

TEST(Replay, DoesAsMuchArithmeticAsTheProgramsOpsOfThatKind) {
  Random random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const Index n = 2 + random.below(6);
    const Index inner = 1 + random.below(4);
    const Index outer = 1 + random.below(4);
    const TensorType type{Dtype::float64, {n, n}};
    Program program;
    Builder step(program, {type});
    step.finish({step.apply("tanh", {step.apply("einsum", {0, 0, 0}, {{"equation", "ij,kj,kl->li"}})})});
    for (const Index count : {inner, outer}) {
      const Index callee = std::ssize(program.functions) - 1;
      Builder caller(program, {type});
      caller.finish(caller.add("loop", {0}, {{"function", callee}, {"count", count}}));
    }
    const Pieces products = products_in(single_ops(program, {OpKind::contraction}), 0);
    ASSERT_EQ(products.size(), 1);
    EXPECT_EQ(products[0].body.parameter_types(), std::vector({type, type}));
    EXPECT_EQ(std::ssize(replays_of(products).at(0).test.program.entry().nodes), 2 * inner * outer);
    EXPECT_EQ(single_ops(pairwise(program), {OpKind::contraction}).size(), 2);
  }
}

TEST(Stacks, AreReadOutermostFirstWithoutPaths) {
  FrameFiles files;
  const Stacks stacks = read_stacks(
      "\n\t  12ab copy(int) (/home/a b/libx.so)\n\t  7f [unknown] (/home/a b/libx.so)\n\t  80 [unknown] (/home/a "
      "b/libx.so)"
      "\n\n\n\t  1 [unknown] (/tmp/perf-12.map)\n",
      files);
  EXPECT_EQ(files.at("copy(int)"), "libx.so");
  EXPECT_EQ(stacks, (Stacks{{{"[libx.so]", "copy(int)"}, 1}, {{"[no symbol]"}, 1}}));
}

}  // namespace
}  // namespace assay
