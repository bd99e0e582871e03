#include "bench/motif.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/json.h"
#include "base/lists.h"
#include "program/builder.h"
#include "program/case_file.h"

namespace assay {
namespace {

constexpr Index small_order = 3;
constexpr Index first_result = 2;

TensorType square(Index order) { return {Dtype::float64, {order, order}}; }

bool keeps_squares(const Op& op, const Example& example) {
  if (op.gauge || !example.given.empty() || example.shapes.size() > 3) return false;
  try {
    return std::ranges::all_of(std::array{small_order, small_order + 2}, [&](Index order) {
      const std::vector operands(example.shapes.size(), square(order));
      const Signature signature = resolve(op, operands, example.attrs);
      const auto is_free = [&](Index k) {
        const Domain domain = domain_of(op, k, signature.attrs);
        return std::isinf(domain.low) && std::isinf(domain.high) && domain.structure <= Domain::invertible;
      };
      return signature.results.at(0) == square(order) && signature.operands == operands &&
             std::ranges::all_of(counting(std::ssize(operands)), is_free);
    });
  } catch (const InputError&) {
    return false;
  }
}

std::vector<Example> fitting_examples(const Op& op) {
  std::vector<Example> examples = op.examples;
  std::erase_if(examples, [&](const Example& each) { return !keeps_squares(op, each); });
  return examples;
}

Motif without_unread_steps(Motif motif) {
  for (Index k = std::ssize(motif.steps) - 2; k >= 0; --k) {
    const auto reads_it = [&](const Motif::Step& step) {
      return std::ranges::count(step.operands, k + first_result) > 0;
    };
    if (std::ranges::none_of(motif.steps, reads_it)) return motif.without(k).value();
  }
  return motif;
}

ValueId add_copy(const Motif& motif, Builder& builder, ValueId state, ValueId shared) {
  ValueIds values{state, shared};
  for (const Motif::Step& step : motif.steps)
    values.push_back(
        builder.apply(step.op->name, mapped(step.operands, [&](Index k) { return values[k]; }), step.attrs));
  return values.back();
}

Program program_of(const Motif& motif, Index number) {
  const Index inputs = motif.axis == Motif::width ? number : 1;
  const std::vector types(inputs + 1, square(motif.axis == Motif::size ? number : small_order));
  const auto shared = static_cast<ValueId>(inputs);
  Program program;
  Builder body(program, types);
  ValueId result = add_copy(motif, body, 0, shared);
  for (ValueId k = 1; k < number && motif.axis != Motif::size; ++k) {
    result = motif.axis == Motif::depth ? add_copy(motif, body, result, shared)
                                        : body.apply("add", {result, add_copy(motif, body, k, shared)});
  }
  if (!motif.is_differentiated) {
    body.finish({result});
    return program;
  }
  const Index function = body.finish({body.apply("sum", {body.apply("mul", {result, shared})})});
  Builder entry(program, types);
  const ValueIds arguments = mapped(counting(inputs + 1), [](Index k) { return static_cast<ValueId>(k); });
  entry.finish(entry.add("value_and_grad", arguments, {{"function", function}}));
  return program;
}

}  // namespace

std::pair<Index, Index> Motif::range() const { return axis == size ? std::pair(8, 400) : std::pair(3, 400); }

std::optional<Workload> Motif::grown_to(Index number, std::uint64_t seed) const {
  constexpr std::array axis_names{"depth", "width", "size"};
  const auto names = mapped(steps, [](const Step& step) { return step.op->name; });
  try {
    Case test{.name = fmt::format("hunt/{}{}-{}{}", is_differentiated ? "gradient-" : "", fmt::join(names, "-"),
                                  axis_names.at(axis), number),
              .program = program_of(*this, number),
              .checks = {Check::value}};
    for (std::size_t k = 0; k < test.program.entry().outputs.size(); ++k)
      test.output_names.push_back(fmt::format("y{}", k));
    for (int k = 0; k < test.program.entry().parameters; ++k) test.input_names.push_back(fmt::format("x{}", k));
    Json json = case_json(test);
    // Drawn inputs keep the stored program small.
    for (const std::string& name : test.input_names)
      json["inputs"][name]["random"] = {{"distribution", "uniform"}, {"low", -1}, {"high", 1}};
    return Workload{.test = read_case(json, seed), .stored = stored_trace({{"name", test.name}, {"case", json}}, seed)};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<Motif> Motif::without(std::size_t position) const {
  if (steps.size() == 1) return std::nullopt;
  Motif smaller = *this;
  const Index gone = static_cast<Index>(position) + first_result;
  smaller.steps.erase(smaller.steps.begin() + static_cast<Index>(position));
  for (Step& step : smaller.steps) {
    for (Index& operand : step.operands)
      operand = operand == gone ? steps[position].operands.at(0) : operand - (operand > gone ? 1 : 0);
  }
  return without_unread_steps(std::move(smaller));
}

Motif draw_motif(const std::vector<const Op*>& pool, Random& random) {
  constexpr Index most_steps = 6;
  std::map<std::pair<OpKind, bool>, std::vector<const Op*>> kinds;
  for (const Op* op : pool) kinds[{op->kind, op->fewest_operands > 1}].push_back(op);
  Motif motif{.axis = static_cast<Motif::Axis>(random.below(3)), .is_differentiated = random.chance(0.5)};
  for (Index k = 0, count = 1 + random.below(most_steps); k < count; ++k) {
    const Op* op = random.choice(std::next(kinds.begin(), random.below(std::ssize(kinds)))->second);
    const Example example = random.choice(fitting_examples(*op));
    // One operand continues the chain, and the others are any values so far.
    Indices operands = mapped(example.shapes, [&](const Shape&) { return random.below(k + first_result); });
    operands[random.below(std::ssize(operands))] = k == 0 ? 0 : k + first_result - 1;
    motif.steps.push_back({op, example.attrs, std::move(operands)});
  }
  return motif;
}

std::vector<const Op*> motif_ops() {
  std::vector<const Op*> ops;
  for (const Op& op : op_table()) {
    if (!fitting_examples(op).empty()) ops.push_back(&op);
  }
  return ops;
}

}  // namespace assay
