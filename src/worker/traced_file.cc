#include "worker/traced_file.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/installation.h"
#include "base/json.h"
#include "base/lists.h"
#include "base/progress.h"
#include "host/commands.h"
#include "program/case_file.h"
#include "subject/launch.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr int format_version = 1;
constexpr int message_lines = 20;

Json run_tracer(const fs::path& file, const std::vector<std::string>& flags) {
  Finished tracer = run_to_end(tracer_invocation(file, flags, std::nullopt));
  // The tracer names the library that the file imports and its Python lacks.
  if (tracer.ending.description == "exited with status 4")
    tracer = run_to_end(tracer_invocation(file, flags, find_subject(last_lines(tracer.output, 1))));
  if (!tracer.ending.success) {
    const std::string message = last_lines(tracer.errors, message_lines);
    if (tracer.ending.description == "exited with status 2") throw InputError("{}", message);
    throw RunError("{}: the tracer {}{}{}", file.string(), tracer.ending.description, message.empty() ? "" : ":\n",
                   message);
  }
  return within(file.string() + ": the tracer's output", [&] {
    Json traced = parse_json(tracer.output);
    require_version(traced, "assay_workloads", format_version);
    as_array(member(traced, "workloads"));
    return std::move(traced["workloads"]);
  });
}

TracedName read_name(const Json& workload) {
  return {as_text(member(workload, "name")), read_optional(workload, "quick", as_flag),
          read_optional(workload, "regime", as_text)};
}

Expectation read_expectation(const Case& test, const std::string& output, const Json& json) {
  const auto found = std::ranges::find(test.output_names, output);
  if (found == test.output_names.end()) throw unknown_name("output", output, test.output_names);
  const TensorType type = test.program.entry().output_types().at(found - test.output_names.begin());
  if (element_count(type.shape) != 1) throw InputError("'{}' is {}, not one number", output, describe(type));
  Expectation expectation{output, as_number(member(json, "value")), as_number(member(json, "tolerance"))};
  if (!std::isfinite(expectation.value + expectation.tolerance) || expectation.tolerance < 0) {
    throw InputError("'{}' needs a finite value and a finite tolerance that is not negative", output);
  }
  return expectation;
}

TracedCase read_traced(const Json& workload, std::uint64_t seed) {
  const TracedName heading = read_name(workload);
  return within(heading.name, [&] {
    TracedCase traced{read_case(member(workload, "case"), seed), heading.regime};
    traced.test.name = heading.name;
    traced.stored = stored_trace(workload, seed);
    if (const Json* expect = optional_member(workload, "expect")) {
      for (const auto& item : as_object(*expect).items()) {
        within("expect",
               [&] { traced.expectations.push_back(read_expectation(traced.test, item.key(), item.value())); });
      }
    }
    return traced;
  });
}

}  // namespace

std::string stored_trace(const Json& workload, std::uint64_t seed) {
  Json stored{{"assay_program", format_version}, {"seed", seed}};
  stored.update(workload);
  return json_text(stored) + "\n";
}

TracedCase read_stored_trace(const fs::path& file) {
  const Json stored = read_json(file);
  return within(file.string(), [&] {
    require_version(stored, "assay_program", format_version);
    if (!member(stored, "seed").is_number_unsigned()) throw InputError("seed: expected a natural number");
    return read_traced(stored, stored["seed"]);
  });
}

Invocation tracer_invocation(const fs::path& file, const std::vector<std::string>& flags,
                             const std::optional<Subject>& host) {
  // Our package comes last on the path, since its folder may hold another Python's NumPy.
  constexpr const char* start =
      "import runpy, sys; sys.path.append(sys.argv.pop(1)); runpy.run_module('assay.trace', run_name='__main__')";
  const std::string chosen = variable("ASSAY_PYTHON");
  Invocation invocation{{chosen.empty() ? installation().python : chosen}, user_environment()};
  std::vector<std::string>& words = invocation.arguments;
  if (host) {
    invocation = install(*host).invocation;
    words.erase(std::ranges::find(words, "assay_worker") - 1, words.end());
  }
  // -P keeps the files of the current folder from shadowing modules.
  words.insert(words.end(), {"-P", "-c", start, installation().packages});
  words.insert(words.end(), flags.begin(), flags.end());
  words.insert(words.end(), {"--", file.string()});
  return invocation;
}

std::vector<TracedName> list_traced(const fs::path& file) {
  return mapped(run_tracer(file, {"--list"}),
                [&](const Json& workload) { return within(file.string(), [&] { return read_name(workload); }); });
}

std::vector<TracedCase> trace_file(const fs::path& file, std::uint64_t seed, const std::vector<std::string>& only) {
  std::vector<std::string> flags = mapped(only, [](const std::string& name) { return "--only=" + name; });
  return mapped(run_tracer(file, flags), [&](const Json& workload) {
    for (const Json& note : workload.value("notes", Json::array())) tell("assay: {}\n", as_text(note));
    return within(file.string(), [&] { return read_traced(workload, seed); });
  });
}

}  // namespace assay
