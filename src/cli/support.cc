#include "workflow/support.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/json.h"
#include "base/output_file.h"
#include "cli/grading.h"
#include "oracle/builtin.h"

namespace assay {
namespace {

struct SupportArguments {
  std::string subject;
  std::string output;
  std::string declared;
  std::vector<std::string> ops;
  std::vector<std::string> dtypes;
};

void print_manifest(const Json& manifest) {
  for (const auto& [op, dtypes] : manifest["ops"].items()) {
    for (const auto& [dtype, checks] : dtypes.items()) {
      std::map<std::string, std::vector<std::string>> by_status;
      for (const auto& [check, status] : checks.items()) by_status[status].push_back(check);
      std::string line = fmt::format("{:<20} {:<11}", op, dtype);
      for (const auto& [status, names] : by_status) line += fmt::format(" {}: {};", status, fmt::join(names, " "));
      line.pop_back();
      fmt::print("{}\n", line);
    }
  }
}

void print_differences(const Json& differences) {
  for (const Json& each : differences) {
    fmt::print("{} {} {}: declared {}, but is {}\n", as_text(each["op"]), as_text(each["dtype"]),
               as_text(each["check"]), as_text(each["declared"]), as_text(each["measured"]));
  }
  fmt::print("{} cells differ\n", differences.size());
}

Exit run_support(const SupportArguments& arguments, const CommonOptions& common) {
  Json declared;
  if (!arguments.declared.empty()) {
    declared = read_json(arguments.declared);
    within(arguments.declared, [&] { validate_manifest(declared); });
  }
  if (arguments.subject.empty() && declared.is_null()) throw InputError("support needs a subject, as in --on torch");
  const Subject subject = arguments.subject.empty()
                              ? within(arguments.declared, [&] { return find_subject(as_text(declared["subject"])); })
                              : find_subject(arguments.subject);
  std::error_code absent;
  const bool is_partial = !arguments.ops.empty() || !arguments.dtypes.empty();
  if (is_partial && std::filesystem::equivalent(arguments.declared, arguments.output, absent))
    throw InputError("--output would replace {} by the part that --op and --dtype leave", arguments.declared);
  const std::vector<const Op*> ops = ops_named(arguments.ops);
  std::vector<Dtype> dtypes;
  std::ranges::transform(arguments.dtypes, std::back_inserter(dtypes), parse_dtype);

  Coverage coverage;
  Json manifest = measure_support(subject, ops, dtypes.empty() ? floating_dtypes() : dtypes, common.seed, coverage);
  if (manifest["ops"].empty()) throw RunError("nothing was checked: no op takes these dtypes");
  if (!arguments.output.empty()) write_output(arguments.output, json_text(manifest, 1) + "\n");
  const Json differences = declared.is_null() ? Json() : manifest_differences(declared, manifest, ops, dtypes);
  if (common.json) {
    if (!declared.is_null()) manifest["differences"] = differences;
    print_json(manifest);
  } else if (!declared.is_null()) {
    print_differences(differences);
  } else if (arguments.output.empty()) {
    print_manifest(manifest);
  }
  if (!common.json) print_coverage(coverage);
  return differences.empty() ? Exit::passed : Exit::failed;
}

Command support_command() {
  auto arguments = std::make_shared<SupportArguments>();
  return {.name = "support",
          .summary = "Find by running which ops, dtypes and checks a subject supports, or check a declared manifest",
          .example = "assay support --on tenferro --output support.json",
          .options = {of_subjects({"--on,SUBJECT", &arguments->subject,
                                   "The subject; by default, that of the declared manifest"}),
                      {"--output", &arguments->output, "A file to write the manifest to"},
                      {"--check", &arguments->declared, "A manifest that must match"},
                      {"--op", &arguments->ops, "Only these ops"},
                      {"--dtype", &arguments->dtypes, "Only these dtypes"}},
          .run = [arguments](const CommonOptions& common) { return run_support(*arguments, common); }};
}

const Registration registration(support_command);

}  // namespace
}  // namespace assay
