#include "fault/localise.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/lists.h"
#include "base/stopwatch.h"
#include "judge/marks.h"
#include "ops/restatements.h"
#include "program/builder.h"
#include "program/expansion.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

constexpr int highest_order = 3;
constexpr double most_localised_work = 1e8;
constexpr double most_localising_seconds = 30;

// Whether a rule that fails in the lower nesting can spoil the other.
bool can_spoil(const std::string& lower, const std::string& nesting) {
  const auto reverses = [](const std::string& each) { return std::ranges::count(each, 'r'); };
  return reverses(lower) <= reverses(nesting) && (lower.size() < nesting.size() || lower == nesting);
}

// A crash explains only the same crash, and wrong numbers only wrong numbers.
bool can_explain(const Trial& cause, const Verdict& effect) {
  const bool has_crash = cause.verdict.grade == Grade::crashed || effect.grade == Grade::crashed;
  return cause.has_failed() && (!has_crash || fail_alike(cause.verdict, effect));
}

// Only a constant number can be an operand without being an input.
Form form_of(const Function& function, const Node& node, int order) {
  Call call{node.op, node.attrs};
  for (const Node& other : function.nodes) {
    if (other.kind != Node::constant || !broadcasts_freely(*node.op) || node.in.size() < 2) continue;
    const auto operand = std::ranges::find(node.in, other.out[0]);
    if (operand != node.in.end() && other.data->shape().empty() && other.data->at(0).imag() == 0)
      call.number = {static_cast<int>(operand - node.in.begin()), other.data->at(0).real(), other.is_number};
  }
  return {.calls = {call}, .as_invariants = node.op->gauge && order > 0};
}

bool are_same_mistake(const Trial& a, const Trial& b) {
  if (!b.has_failed() || !fail_alike(a.verdict, b.verdict) || !a.verdict.evidence) return false;
  const Extended error = a.verdict.evidence->error;
  return std::ranges::equal(a.answer.tensors, b.answer.tensors, [&](const Tensor& x, const Tensor& y) {
    return x.shape() == y.shape() && std::ranges::all_of(counting(x.size()), [&](Index i) {
             const ExtendedComplex left(x.at(i));
             const ExtendedComplex right(y.at(i));
             return is_finite(left) ? is_finite(right) && distance(left, right) <= error / 16 : !is_finite(right);
           });
  });
}

class Localiser {
 public:
  Localiser(Lab& lab, const Subject& subject) : lab_(&lab), subject_(&subject) {}

  std::optional<Trial> lowest_failure(const Specimen& specimen, const std::string& nesting, const Verdict& effect,
                                      int highest) {
    for (int order = 0; order <= std::min(highest, highest_order); ++order) {
      for (const Query& query : queries_of_order(order)) {
        if (!can_spoil(query.nesting, nesting)) continue;
        Trial trial = lab_->run(*subject_, specimen.test, query, specimen.is_by_ratios);
        if (can_explain(trial, effect)) return trial;
      }
    }
    return std::nullopt;
  }

  std::optional<Located> faulty_op(const Located& whole) {
    const Case& test = whole.specimen.test;
    if (evaluation_work(test.program) > most_localised_work) return std::nullopt;
    tried_.clear();
    return faulty_op_in(whole, std::ssize(test.program.functions) - 1, test.inputs, whole.trial.query.nesting);
  }

  std::optional<Located> faulty_part(const Located& lone) {
    const Op* restated = restating(*lone.specimen.op());
    if (restated == nullptr) return std::nullopt;
    Located built = lone;
    built.specimen.is_by_ratios = false;
    Case& test = built.specimen.test;
    for (Function& function : test.program.functions) {
      for (Node& node : function.nodes) node.op = node.op == lone.specimen.op() ? restated : node.op;
    }
    try {
      test.program = expanded(test.program, [&](const Op& op) { return &op == restated; });
    } catch (const InputError&) {
      return std::nullopt;
    }
    if (test.program.entry().output_types() != lone.specimen.test.program.entry().output_types() ||
        !are_same_mistake(lone.trial, lab_->run(*subject_, test, lone.trial.query, false)))
      return std::nullopt;
    std::optional<Located> part = faulty_op(built);
    return part && part->op != lone.op && fail_alike(part->trial.verdict, lone.trial.verdict) ? part : std::nullopt;
  }

  Located shortest_start(Located whole) {
    const Case& test = whole.specimen.test;
    const Function& entry = test.program.entry();
    for (const Node& node : entry.nodes) {
      if (node.kind != Node::table_op || is_late()) continue;
      Case start = test;
      start.program.functions.back().outputs = node.out;
      start.program.functions.back() = pruned(start.program.entry());
      start.output_names = mapped(counting(std::ssize(node.out)), [](Index k) { return fmt::format("y{}", k); });
      start.cotangent.clear();
      start.cotangent_layouts.clear();
      start.kernel_node.reset();
      Trial trial = lab_->run(*subject_, start, whole.trial.query, false);
      if (can_explain(trial, whole.trial.verdict)) return {{std::move(start)}, std::move(trial), node.op->name};
    }
    return whole;
  }

 private:
  [[nodiscard]] bool is_late() const { return spent_.seconds() > most_localising_seconds; }

  // A loop's function is tried on its first pass.
  std::optional<Located> faulty_op_in(const Located& whole, Index position, const std::vector<Tensor>& inputs,
                                      const std::string& nesting) {
    Program program = whole.specimen.test.program;
    const bool is_entry = position + 1 == std::ssize(program.functions);
    program.functions.resize(position + 1);
    Function& function = program.functions.back();
    function.outputs = mapped(counting(std::ssize(function.values)), [](Index id) { return static_cast<ValueId>(id); });
    const std::vector<Tensor> values = outputs_of(program, inputs);
    for (const Node& node : function.nodes) {
      if (node.kind == Node::constant || is_late()) continue;
      std::optional<Located> found =
          node.calls_function()
              ? faulty_op_in(whole, node.function(), mapped(node.in, [&](ValueId id) { return values[id]; }),
                             node.kind == Node::value_and_grad ? nesting + "r" : nesting)
              : alone(whole, function, node, values, nesting, is_entry);
      if (found) return found;
    }
    return std::nullopt;
  }

  std::optional<Located> alone(const Located& whole, const Function& function, const Node& node,
                               const std::vector<Tensor>& values, const std::string& nesting, bool is_entry) {
    constexpr int most_uses = 4;
    if (++tried_[node.op] > most_uses) return std::nullopt;
    const Case& outer = whole.specimen.test;
    const auto order = static_cast<int>(nesting.size());
    const Form form = form_of(function, node, order);
    ValueIds operands = node.in;
    if (const std::optional<Number>& number = form.calls[0].number) operands.erase(operands.begin() + number->position);
    Specimen specimen{form.case_for(mapped(operands, [&](ValueId id) { return values[id]; })), form};
    Case& test = specimen.test;
    // The layouts and the probes may be what the failure needs.
    for (const ValueId id : operands) {
      const bool is_input = is_entry && id < function.parameters;
      test.layouts.push_back(is_input ? outer.layout(id) : MemoryLayout::compact);
      test.direction.push_back(is_input && id < std::ssize(outer.direction) ? outer.direction[id] : std::nullopt);
    }
    if (test.program.entry().output_types() == outer.program.entry().output_types()) {
      test.cotangent = outer.cotangent;
      test.cotangent_layouts = outer.cotangent_layouts;
    }
    specimen.is_by_ratios = whole.specimen.is_by_ratios && node.op->ratio_test != nullptr;
    std::optional<Trial> trial = lowest_failure(specimen, nesting, whole.trial.verdict, order);
    if (!trial) return std::nullopt;
    return Located{std::move(specimen), std::move(*trial), node.op->name};
  }

  Lab* lab_;
  const Subject* subject_;
  Stopwatch spent_;
  std::map<const Op*, int> tried_;
};

// A program that fails only as a whole mostly does so by a factorisation's rule, which later ops just bring to light.
std::string blamed_op(const Program& program, std::string last) {
  for (const std::string& name : ops_used(program)) {
    if (op_named(name).kind == OpKind::factorisation) return name;
  }
  return last;
}

}  // namespace

const Node* use_of(const Op& op, const Program& program) {
  for (const Function& function : program.functions) {
    if (const auto found = std::ranges::find(function.nodes, &op, &Node::op); found != function.nodes.end())
      return &*found;
  }
  return nullptr;
}

Form lone_form(const Op& op, const Case& test, int order) {
  const Node* node = use_of(op, test.program);
  if (node == nullptr) throw InputError("the case has no {}", op.name);
  return form_of(test.program.functions[0], *node, order);
}

Located at_lowest_order(Lab& lab, const Subject& subject, Located failure) {
  const std::string nesting = failure.trial.query.nesting;
  const int below = static_cast<int>(nesting.size()) - 1;
  if (auto lower = Localiser(lab, subject).lowest_failure(failure.specimen, nesting, failure.trial.verdict, below))
    failure.trial = std::move(*lower);
  return failure;
}

Located localise(Lab& lab, const Subject& subject, Located failure) {
  constexpr int most_levels = 4;
  Localiser localiser(lab, subject);
  std::optional<Located> lone = localiser.faulty_op(failure);
  if (!lone) {
    Located start = localiser.shortest_start(at_lowest_order(lab, subject, std::move(failure)));
    start.op = blamed_op(start.specimen.test.program, start.op);
    return start;
  }
  for (int level = 0; level < most_levels; ++level) {
    std::optional<Located> part = localiser.faulty_part(*lone);
    if (!part) break;
    lone = std::move(part);
  }
  return std::move(*lone);
}

}  // namespace assay
