#include "explain/replays.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "explain/rewrite.h"

namespace assay {
namespace {

constexpr double most_calls = 20'000;
// Rounding the count of a piece that is thinned out then errs by under 2%.
constexpr double fewest_thinned_calls = 32;

Case named_case(Program program, std::vector<Tensor> inputs) {
  Case test{.program = std::move(program), .inputs = std::move(inputs), .checks = {Check::value}};
  for (std::size_t i = 0; i < test.inputs.size(); ++i) test.input_names.push_back(fmt::format("x{}", i));
  for (std::size_t i = 0; i < test.program.entry().outputs.size(); ++i)
    test.output_names.push_back(fmt::format("y{}", i));
  return test;
}

const std::vector<Tensor>& middle_sample(const Piece& piece) { return piece.samples[piece.samples.size() / 2]; }

// The last of them runs the piece.
void add_functions(const Piece& piece, Program& program) {
  program.functions.push_back(piece.body);
  if (piece.wrt.empty()) return;
  const Attrs attrs{{"function", Index{std::ssize(program.functions) - 1}}, {"wrt", piece.wrt}};
  Builder gradient(program, piece.body.parameter_types());
  gradient.finish(gradient.add("value_and_grad", consecutive(0, piece.body.parameters), attrs));
}

Replay replay_of(const Pieces& pieces, double weight) {
  // The first input is only there to be an output, of which a program needs one.
  std::vector<Tensor> inputs(1);
  for (const Piece& piece : pieces) {
    for (const std::vector<Tensor>& sample : piece.samples) inputs.insert(inputs.end(), sample.begin(), sample.end());
  }
  // A builder would drop the calls whose results nothing reads.
  Function driver{.parameters = static_cast<int>(inputs.size()), .values = types_of(inputs), .outputs = {0}};
  Program program;
  std::size_t first_input = 1;
  for (const Piece& piece : pieces) {
    add_functions(piece, program);
    const std::vector<TensorType> results = program.entry().output_types();
    const auto count = static_cast<std::size_t>(std::round(piece.count / weight));
    for (std::size_t call = 0; call < count; ++call) {
      const std::size_t sample = call * piece.samples.size() / count;
      const Node& node = driver.nodes.emplace_back(
          Node{.kind = Node::call,
               .in = consecutive(first_input + sample * piece.body.parameters, piece.body.parameters),
               .out = consecutive(driver.values.size(), results.size()),
               .attrs = Attrs{{"function", Index{std::ssize(program.functions) - 1}}}});
      driver.values.insert(driver.values.end(), results.begin(), results.end());
      for (std::size_t k = 0; k < results.size(); ++k) {
        if (piece.wrt.empty() && piece.is_final[k]) driver.outputs.push_back(node.out[k]);
      }
    }
    first_input += piece.samples.size() * piece.body.parameters;
  }
  program.functions.push_back(std::move(driver));
  return {named_case(std::move(program), std::move(inputs)), weight};
}

}  // namespace

std::vector<Replay> replays_of(Pieces pieces) {
  std::vector<Replay> replays;
  std::ranges::stable_sort(pieces, std::greater(), &Piece::count);
  while (!pieces.empty()) {
    double calls = 0;
    for (const Piece& piece : pieces) calls += piece.count;
    const double weight = std::max(1.0, std::min(calls / most_calls, pieces[0].count / fewest_thinned_calls));
    const auto rare = std::ranges::find_if(pieces.begin() + 1, pieces.end(), [&](const Piece& piece) {
      return weight > 1 && piece.count < fewest_thinned_calls * weight;
    });
    replays.push_back(replay_of({pieces.begin(), rare}, weight));
    pieces.erase(pieces.begin(), rare);
  }
  return replays;
}

Case case_of(const Piece& piece) {
  Program program;
  add_functions(piece, program);
  return named_case(std::move(program), middle_sample(piece));
}

}  // namespace assay
