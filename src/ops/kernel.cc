#include "ops/kernel.h"

#include <algorithm>

namespace assay {

Index Groups::add(Index count) {
  const Index first = std::ssize(parents_);
  for (Index member = first; member < first + count; ++member) parents_.push_back(member);
  return first;
}

Index Groups::root(Index member) {
  if (member == none) return none;
  while (parents_[member] != member) {
    parents_[member] = parents_[parents_[member]];
    member = parents_[member];
  }
  return member;
}

Index Groups::merge(Index a, Index b) {
  if (a == none || b == none) return std::max(a, b);
  const Index kept = root(a);
  parents_[root(b)] = kept;
  return kept;
}

bool computes_in_complex(const Signature& signature) {
  const auto complex = [](const TensorType& type) { return is_complex(type.dtype); };
  return std::ranges::any_of(signature.operands, complex) || std::ranges::any_of(signature.results, complex);
}

}  // namespace assay
