#include "oracle/stored.h"

#include <fmt/format.h>

#include <cmath>

#include "base/error.h"
#include "judge/reason.h"

namespace assay {
namespace {

Verdict without_answer(const Answer& answer) {
  if (answer.status == Answer::unsupported) return {Grade::unsupported, Reason::none, answer.reason};
  return {Grade::crashed, answer.timed_out ? Reason::timed_out : Reason::crashed, answer.reason};
}

long double excess(const Evidence& evidence) {
  if (!std::isfinite(evidence.error)) return HUGE_VALL;
  return evidence.error == 0 ? 0 : evidence.error / evidence.allowed;
}

}  // namespace

std::vector<Tensor> as_answer(const Case& test, Check check, const TensorMap& tensors) {
  std::vector<Tensor> answer;
  for (const Slot& slot : slots_of(test, check)) {
    const auto found = tensors.find(slot.name);
    if (found == tensors.end() || found->second.shape() != slot.type.shape) {
      throw InputError("the stored {} has no '{}' of shape {}", name_of(check), slot.name, describe(slot.type.shape));
    }
    answer.push_back(found->second);
  }
  return answer;
}

Verdict grade_as_stored(const Case& test, Check check, const Answer& answer, const TensorMap& stored,
                        const Tolerance& tolerance) {
  if (answer.status != Answer::ok) return without_answer(answer);
  const std::vector<Slot> slots = slots_of(test, check);
  const std::vector<Tensor> expected = as_answer(test, check, stored);
  std::optional<Evidence> worst;
  for (std::size_t k = 0; k < slots.size(); ++k) {
    const Shape& shape = slots[k].type.shape;
    if (k >= answer.tensors.size() || answer.tensors[k].shape() != shape) {
      return {Grade::wrong, Reason::wrong_shape,
              fmt::format("{} does not have shape {}", slots[k].name, describe(shape))};
    }
    for (Index i = 0; i < expected[k].size(); ++i) {
      Evidence evidence{
          .is_complex = is_complex(slots[k].type.dtype), .got = answer.tensors[k].at(i), .right = expected[k].at(i)};
      evidence.error = std::abs(evidence.got - evidence.right);
      evidence.allowed = tolerance.absolute + tolerance.relative * std::abs(evidence.got);
      if (worst && excess(evidence) <= excess(*worst)) continue;
      evidence.element = slots[k].name + (shape.empty() ? "" : describe(unravel(i, shape)));
      worst = evidence;
    }
  }
  if (!worst) return {Grade::vacuous, Reason::no_elements};
  if (!std::isfinite(worst->error)) return {Grade::nonfinite, Reason::none, "", Basis::stored, worst};
  return {excess(*worst) <= 1 ? Grade::ok : Grade::wrong, Reason::none, "", Basis::stored, worst};
}

Verdict grade_expected_error(const Answer& answer, bool as_stored) {
  if (answer.status == Answer::refused) return {Grade::ok, Reason::declined, "as expected: " + answer.reason};
  if (answer.status != Answer::ok) return without_answer(answer);
  return {as_stored ? Grade::wrong : Grade::undecided, Reason::none,
          "the library gave a gradient of a loss that depends on its choice of phases"};
}

}  // namespace assay
