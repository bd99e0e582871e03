#include "fuzz/reach.h"

#include <algorithm>

#include "base/json.h"
#include "fuzz/triage.h"

namespace assay {

void Reach::add(const Drawn& drawn, std::span<const Verdict> verdicts) {
  if (std::ranges::none_of(verdicts, is_decided, &Verdict::grade)) return;
  dtypes_.insert(main_dtype(drawn.test));
  for (const Call& call : drawn.form.calls) ops_.insert(call.op);
  if (!drawn.form.accepted || std::ranges::count(verdicts, Grade::undecided, &Verdict::grade) > 0) return;
  longest_.resize(drawn.test.inputs.size());
  for (std::size_t k = 0; k < longest_.size(); ++k) {
    const Shape& shape = drawn.test.inputs[k].shape();
    Shape& longest = longest_[k];
    if (longest.size() < shape.size()) longest.insert(longest.begin(), shape.size() - longest.size(), 0);
    std::transform(shape.rbegin(), shape.rend(), longest.rbegin(), longest.rbegin(), std::ranges::max);
  }
}

std::vector<std::string> Reach::missed_dtypes(const Target& target) const {
  std::vector<std::string> names;
  for (const Dtype dtype : target.dtypes) {
    const auto takes_it = [&](const Op* op) { return accepts(*op, dtype); };
    const bool is_due = target.ops.empty() || std::ranges::any_of(target.ops, takes_it);
    if (is_due && !dtypes_.contains(dtype)) names.emplace_back(name_of(dtype));
  }
  return names;
}

Json Reach::json(const Target& target) const {
  Json json = {{"missed_dtypes", missed_dtypes(target)}, {"missed_ops", Json::array()}};
  for (const Op* op : target.ops) {
    if (!ops_.contains(op)) json["missed_ops"].push_back(op->name);
  }
  if (target.kernel) json["longest_axes"] = longest_;
  return json;
}

}  // namespace assay
