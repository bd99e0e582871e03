#include "oracle/op_names.h"

#include <map>

#include "ops/op.h"

namespace assay {

std::string table_name(const std::string& record_op) {
  static const std::map<std::string, std::string> renamed{{"__radd__", "add"},
                                                          {"__rdiv__", "div"},
                                                          {"__rmod__", "remainder"},
                                                          {"__rmul__", "mul"},
                                                          {"__rpow__", "pow"},
                                                          {"__rsub__", "sub"},
                                                          {"cdouble", "to"},
                                                          {"double", "to"},
                                                          {"max_binary", "maximum"},
                                                          {"min_binary", "minimum"},
                                                          {"lstsq_grad_oriented", "lstsq"},
                                                          {"pinv_hermitian", "pinv"},
                                                          {"pinv_singular", "pinv"}};
  if (const auto found = renamed.find(record_op); found != renamed.end()) return found->second;
  std::string name = record_op;
  for (const std::string_view module : {"nn_functional_", "special_"}) {
    if (name.starts_with(module)) name.erase(0, module.size());
  }
  for (const std::string_view variant :
       {"_unbiased", "_no_rounding_mode", "_decimals_", "_mvlgamma_p_", "_special_polygamma_n_", "_polygamma_n_"}) {
    name = name.substr(0, name.find(variant));
  }
  const Op* op = find_op(name);
  return op != nullptr ? op->name : name;
}

}  // namespace assay
