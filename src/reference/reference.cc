#include "reference/reference.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "reference/evaluate.h"

namespace assay {

Perturbation replay_perturbation(const Problem& problem, Check check, Perturbation::Kind kind, int number,
                                 double gain) {
  // A mirrored replay repeats the errors of an earlier one, and is still a replay of its own.
  const std::uint64_t own_number = number + (gain < 0 ? 1024 : 0);
  // The value of an exact program moves only with the choices among its ties.
  if (check == Check::value && problem.is_exact()) gain = 0;
  if (check == Check::value && kind == Perturbation::spread && problem.quantises() && only_leans(own_number)) gain = 0;
  return {kind, derive_seed(0, fmt::format("replay {} {}", static_cast<int>(kind), number)), gain, own_number};
}

bool is_idle_replay(const Problem& problem, Check check, Perturbation::Kind kind) {
  if (check != Check::value) return false;
  if (kind == Perturbation::spread) return problem.is_exact() && !problem.has_free_ties();
  if (kind != Perturbation::textbook) return false;
  const Program& program = problem.test().program;
  const bool has_complex = std::ranges::any_of(program.entry().values, is_complex, &TensorType::dtype);
  return !problem.mixes_elements() && !has_own_gradient(program) && !uses_op(program, [&](const Op& op) {
    return op.textbook.loss != nullptr || (has_complex && op.textbook.multiplies_parts);
  });
}

}  // namespace assay
