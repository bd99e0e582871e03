#include "worker/replies.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/json.h"
#include "base/lists.h"
#include "subject/entry.h"

namespace assay {
namespace {

constexpr int protocol_version = 1;
constexpr std::size_t longest_reason = 4000;

std::string recorded_text(const Json& object, std::string_view key) {
  return fit_for_record(read_optional(object, key, as_text)).substr(0, longest_reason);
}

// An Answer or a Timing with the reply's status and reason.
template <class Result>
Result read_status(const Json& reply) {
  static const std::map<std::string, Answer::Status> statuses{{"ok", Answer::ok},
                                                              {"unsupported", Answer::unsupported},
                                                              {"refused", Answer::refused},
                                                              {"error", Answer::crashed}};
  const std::string& name = as_text(member(reply, "status"));
  if (!statuses.contains(name)) throw InputError("'{:.40}' is not a status", name);
  return {.status = statuses.at(name), .reason = recorded_text(reply, "reason")};
}

Declaration read_declaration(const Json& json) {
  static const std::map<std::string, Declaration::Kind> kinds{{"full_column_rank", Declaration::full_column_rank},
                                                              {"signed_zero", Declaration::signed_zero},
                                                              {"zero_derivative", Declaration::zero_derivative},
                                                              {"drops_nan", Declaration::drops_nan}};
  const std::string& kind = as_text(member(json, "kind"));
  if (!kinds.contains(kind)) throw InputError("'{:.40}' is not a kind of declaration", kind);
  const std::string source = recorded_text(json, "source");
  if (source.empty()) throw InputError("each needs a source");
  return {op_named(as_text(member(json, "op"))).name, kinds.at(kind), source};
}

}  // namespace

Identity read_greeting(const Json& greeting, const Entry& entry, const Launch& launch) {
  if (const Json* message = optional_member(greeting, "unloadable")) throw UnloadableFile(as_text(*message));
  if (const auto found = as_integer(member(greeting, "assay_worker")); found != protocol_version) {
    throw InputError("it speaks version {}, and this assay speaks version {}", found, protocol_version);
  }
  Identity identity{.library = fit_for_record(as_text(member(greeting, "library"))),
                    .version = fit_for_record(as_text(member(greeting, "version"))),
                    .commit = launch.commit.empty() ? recorded_text(greeting, "commit") : launch.commit,
                    .dirty = launch.dirty,
                    .source = std::string(name_of(entry.source)),
                    .blas = launch.blas.empty() ? recorded_text(greeting, "blas") : launch.blas,
                    .threads = static_cast<int>(as_integer(member(greeting, "threads"))),
                    .worker_build = launch.worker_build,
                    .device = entry.device,
                    .features = entry.features};
  // A worker that ignored the option would pass the CPU's results off as the card's.
  if (entry.device != Device::cpu && recorded_text(greeting, "device") != name_of(entry.device))
    throw InputError("its greeting does not say that it runs on {}", name_of(entry.device));
  if (const Json* setup = optional_member(greeting, "setup")) {
    for (const auto& item : as_object(*setup).items()) {
      identity.setup.emplace_back(item.key(), recorded_text(*setup, item.key()));
    }
  }
  if (const Json* layouts = optional_member(greeting, "layouts")) {
    std::vector<MemoryLayout> known(all_layouts.begin(), all_layouts.end());
    known.push_back(MemoryLayout::expanded);
    for (const MemoryLayout layout : known) {
      if (std::ranges::count(as_array(*layouts), Json(name_of(layout))) > 0) identity.layouts.push_back(layout);
    }
  }
  // What a library documents does not hold for a kernel that takes its arrays.
  if (const Json* declarations = optional_member(greeting, "declarations"); declarations != nullptr && !entry.kernel) {
    for (const Json& each : as_array(*declarations))
      identity.declarations.push_back(within("declarations", [&] { return read_declaration(each); }));
    std::erase_if(identity.declarations,
                  [&](const Declaration& each) { return std::ranges::count(entry.disregarded, each.op) > 0; });
  }
  if (const Json* ops = optional_member(greeting, "ops")) identity.ops = mapped(as_array(*ops), as_text);
  if (const Json* operands = optional_member(greeting, "operands")) identity.operands = as_integer(*operands);
  for (const auto& [name, value] : entry.environment) {
    identity.setup.emplace_back("$" + name, value.find('/') == std::string::npos ? value : "(a path)");
  }
  for (const Patch& patch : entry.patches) identity.patches.emplace_back(patch.file.filename(), patch.hash());
  return identity;
}

std::vector<Reply> read_answers(const Json& reply, const Case& test, const std::vector<Query>& queries,
                                const TensorFile& tensors, bool is_kernel) {
  const Json& results = as_array(member(reply, "results"));
  if (results.size() != queries.size())
    throw InputError("expected {} results, found {}", queries.size(), results.size());
  std::vector<Reply> replies;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const Json& result = results[i];
    auto& [answer, lacks_derivative] = replies.emplace_back(Reply{read_status<Answer>(result)});
    lacks_derivative =
        is_kernel && answer.status == Answer::unsupported && read_optional(result, "lacks_derivative", as_flag);
    if (answer.status != Answer::ok) continue;
    const std::vector<TensorType> expected = mapped(slots_of(test, queries[i].check), &Slot::type);
    answer.tensors = tensors.read(member(result, "tensors"), expected);
    if (!is_kernel && !result.contains("after_change")) continue;
    // A worker leaves out a further result that equals the first bit for bit, and inputs that have not changed.
    const auto further = [&](std::string_view key) {
      const Json* given = optional_member(result, key);
      return given != nullptr ? tensors.read(*given, types_of(answer.tensors)) : std::vector<Tensor>();
    };
    const Json* inputs = optional_member(result, "inputs");
    answer.watch = {.inputs_after = inputs != nullptr ? tensors.read(*inputs, types_of(test.inputs)) : test.inputs,
                    .again = further("again"),
                    .after_change = further("after_change"),
                    .before_another = further("before_another"),
                    .tracked = further("tracked"),
                    .one_by_one = further("one_by_one")};
  }
  return replies;
}

Timing read_timing(const Json& reply) { return read_status<Timing>(reply); }

double read_seconds(const Json& reply, std::string_view key) {
  const double seconds = as_number(member(reply, key));
  if (!std::isfinite(seconds) || seconds < 0) throw InputError("{} is not a number of seconds", seconds);
  return seconds;
}

Script read_script(const Json& reply) {
  return {as_text(member(reply, "source")), recorded_text(reply, "language") == "rust" ? ".rs" : ".py",
          read_optional(reply, "asserts", as_flag), read_optional(reply, "requires", as_flag)};
}

}  // namespace assay
