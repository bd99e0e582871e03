#include <fmt/ranges.h>

#include <algorithm>

#include "base/lists.h"
#include "oracle/draft.h"

namespace assay {
namespace {

constexpr int draws_per_dtype = 20;

struct Contraction {
  std::vector<std::string> operands;
  std::string output;
  // Whether the first operand has size 1 along its first label.
  bool broadcasts = false;
};

std::string labels(Random& random, Index count, Index alphabet) {
  std::string word;
  for (const Index k : random.permutation(alphabet)) word += static_cast<char>('i' + k);
  return word.substr(0, count);
}

Contraction drawn_contraction(const std::string& kind, Random& random) {
  const Index count =
      kind == "many_operands" ? 4 + random.below(3) : 1 + random.below(2) + (kind == "broadcast" ? 1 : 0);
  constexpr std::string_view summed_diagonal = "trace";
  const bool repeats = kind == "repeated" || kind == summed_diagonal;
  Contraction drawn{.broadcasts = kind == "broadcast"};
  for (Index k = 0; k < count; ++k) drawn.operands.push_back(labels(random, 1 + random.below(repeats ? 2 : 3), 4));
  std::string& first = drawn.operands[0];
  const char special = first[0];
  if (repeats) first.insert(1 + random.below(std::ssize(first)), 1, special);
  if (drawn.broadcasts && drawn.operands[1].find(special) == std::string::npos) drawn.operands[1].back() = special;
  for (const char label : labels(random, 4, 4)) {
    const bool is_used = std::ranges::any_of(
        drawn.operands, [&](const std::string& each) { return each.find(label) != std::string::npos; });
    const bool is_drawn = random.sign() > 0;
    const bool is_forced = label == special && repeats;
    if (is_used && (is_forced ? kind == "repeated" : is_drawn)) drawn.output += label;
  }
  return drawn;
}

Case einsum_case(const std::string& name, const Contraction& contraction, Dtype dtype, Random& random) {
  std::vector<Tensor> inputs;
  ValueIds operands;
  for (const std::string& word : contraction.operands) {
    Shape shape = mapped(word, [](char label) -> Index { return 2 + label % 2; });
    if (contraction.broadcasts && inputs.empty()) shape[0] = 1;
    operands.push_back(static_cast<ValueId>(inputs.size()));
    inputs.push_back(balanced_tensor({dtype, shape}, random));
  }
  const std::string equation = fmt::format("{}->{}", fmt::join(contraction.operands, ","), contraction.output);
  return case_of(name, inputs,
                 [&](Builder& builder) { return builder.apply("einsum", operands, {{"equation", equation}}); });
}

// Each keeps a 3 × 3 matrix a 3 × 3 matrix of moderate size, and is smooth where such matrices usually lie.
ValueId drawn_step(Builder& builder, ValueId x, ValueId other, Random& random) {
  const Dtype dtype = builder.type(x).dtype;
  const auto shrunk = [&](ValueId y) { return builder.apply("div", {y, builder.apply("norm", {y})}); };
  const auto near_identity = [&](ValueId y) {
    return builder.apply("add", {shrunk(y), builder.constant(Tensor({dtype, {3, 3}}, {2, 0, 0, 0, 2, 0, 0, 0, 2}))});
  };
  constexpr std::array functions{"sin", "cos", "exp", "tanh", "expm1", "sigmoid"};
  switch (random.below(9)) {
    case 0:
      return builder.apply("matmul", {x, other});
    case 1:
      return builder.apply("mul", {x, is_complex(dtype) ? builder.apply("conj", {other}) : other});
    case 2:
      return builder.apply("sub", {builder.apply("transpose", {x}, {{"dim0", 0}, {"dim1", 1}}), other});
    case 3:
      return builder.apply("solve", {near_identity(x), other});
    case 4:
      return builder.apply("inv", {near_identity(x)});
    case 5:
      return builder.apply("mul", {other, builder.apply("det", {near_identity(x)})});
    case 6:
      return builder.apply("add", {x, builder.apply("mean", {other}, {{"dim", random.below(2)}, {"keepdim", true}})});
    default:
      return builder.apply(functions.at(random.below(std::ssize(functions))), {shrunk(x)});
  }
}

}  // namespace

std::vector<Draft> einsum_drafts(std::uint64_t seed) {
  std::vector<Draft> drafts;
  for (const std::string kind : {"repeated", "trace", "broadcast", "many_operands"}) {
    for (const Dtype dtype : oracle_dtypes) {
      for (int draw = 1; draw <= draws_per_dtype; ++draw) {
        const std::string name = fmt::format("{}-{}-{}", kind, name_of(dtype), draw);
        Random random(seed, name);
        const Contraction contraction = drawn_contraction(kind, random);
        drafts.push_back({"einsum_" + kind, einsum_case(name, contraction, dtype, random)});
      }
    }
  }
  return drafts;
}

std::vector<Draft> composed_drafts(std::uint64_t seed) {
  std::vector<Draft> drafts;
  for (int depth = 2; depth <= 5; ++depth) {
    for (const Dtype dtype : oracle_dtypes) {
      for (int draw = 1; draw <= draws_per_dtype; ++draw) {
        const std::string name = fmt::format("depth{}-{}-{}", depth, name_of(dtype), draw);
        Random random(seed, name);
        const std::vector<Tensor> inputs{balanced_tensor({dtype, {3, 3}}, random),
                                         balanced_tensor({dtype, {3, 3}}, random)};
        const auto body = [&](Builder& builder) {
          ValueIds values{0, 1};
          for (int k = 0; k < depth; ++k) {
            const ValueId other = values[random.below(std::ssize(values) - 1)];
            values.push_back(drawn_step(builder, values.back(), other, random));
          }
          return values.back();
        };
        drafts.push_back({"composed", case_of(name, inputs, body)});
      }
    }
  }
  return drafts;
}

}  // namespace assay
