#include "oracle/draft.h"

#include "oracle/builtin.h"

namespace assay {

Case case_of(std::string name, const std::vector<Tensor>& inputs, const std::function<ValueId(Builder&)>& body) {
  Case test{.name = std::move(name), .output_names = {"value"}, .inputs = inputs};
  for (std::size_t k = 0; k < inputs.size(); ++k) test.input_names.emplace_back(1, static_cast<char>('a' + k));
  Builder builder(test.program, types_of(inputs));
  builder.finish({body(builder)});
  test.checks = {Check::value, Check::jvp, Check::vjp, Check::hvp};
  return test;
}

std::vector<Draft> order_drafts(std::uint64_t seed) {
  const Breadth breadth{{oracle_dtypes.begin(), oracle_dtypes.end()}, {all_checks.begin(), all_checks.end()}};
  BuiltinCases builtin = builtin_cases(ops_named({}), breadth, seed);
  std::vector<Draft> drafts;
  for (std::size_t i = 0; i < builtin.cases.size(); ++i) {
    Case& test = builtin.cases[i];
    for (std::size_t k = 0; k < test.output_names.size(); ++k) {
      test.output_names[k] = test.output_names.size() == 1 ? "value" : "output_" + std::to_string(k);
    }
    drafts.push_back({builtin.origins[i].first->name, std::move(test)});
  }
  return drafts;
}

}  // namespace assay
