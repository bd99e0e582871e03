#include <fmt/format.h>

#include <memory>

#include "base/error.h"
#include "cli/records.h"
#include "oracle/copy.h"
#include "oracle/witness.h"

namespace assay {
namespace {

struct JaxArguments {
  RecordArguments records;
  std::string folder;
  std::string subject = "jax";
};

// Adds an entry for each probe to `results`, and returns the line.
std::string with_witnesses(const OracleLine& line, Worker& worker, Json& results) {
  if (line.translations.empty() || line.record.probes.empty()) return line.text;
  Json record = parse_record_line(line.text);
  bool changed = false;
  for (std::size_t k = 0; k < line.translations.size(); ++k) {
    const Translation& each = line.translations[k];
    const Witness witness =
        each.obstacle.empty() ? jax_witness(line.record, each.test, worker) : Witness{nullptr, each.obstacle};
    Json& result = results.emplace_back(
        Json{{"id", each.test.name}, {"op", line.record.op}, {"filled", !witness.block.is_null()}});
    if (witness.block.is_null()) {
      result["reason"] = witness.obstacle;
      continue;
    }
    result["adjoint_check"] = witness.block["adjoint_check"];
    record["probes"][k]["jax_ref"] = witness.block;
    changed = true;
  }
  return changed ? record_line(record) : line.text;
}

void print_summary(const Json& results) {
  std::map<std::string, std::pair<int, std::string>> gaps;
  int filled = 0;
  for (const Json& result : results) {
    filled += result["filled"] == true ? 1 : 0;
    if (result["filled"] == false) ++gaps.try_emplace(result["op"], 0, result["reason"]).first->second.first;
  }
  for (const auto& [op, gap] : gaps) fmt::print("{}: {} left as they were: {}\n", op, gap.first, gap.second);
  fmt::print("{} of {} probes have a JAX witness\n", filled, results.size());
}

Exit run_jax(const JaxArguments& arguments, const CommonOptions& common) {
  const RecordFilter filter = arguments.records.filter();
  const Subject subject = find_subject(arguments.subject);
  const Database database(arguments.records.location);
  DatabaseCopy copy(arguments.folder);
  Worker worker(subject);
  if (worker.identity().library != "jax")
    throw InputError("'{}' is {}, not JAX", subject.label, worker.identity().library);
  Json results = Json::array();
  const int broken = database.read(filter, [&](const std::vector<OracleLine>& lines) {
    for (const OracleLine& line : lines) copy.append(line.file, with_witnesses(line, worker, results));
  });
  copy.finish();
  if (common.json) {
    print_json({{"results", results}, {"broken_lines", broken}});
  } else {
    print_summary(results);
  }
  if (broken > 0) return Exit::bad_input;
  if (results.empty()) throw no_record_left();
  return std::ranges::any_of(results, [](const Json& each) { return each["filled"] == true; }) ? Exit::passed
                                                                                               : Exit::could_not_run;
}

Command jax_command() {
  auto arguments = std::make_shared<JaxArguments>();
  return {.name = "oracle jax",
          .summary = "Copy a database with JAX's derivatives in each probe's jax_ref block",
          .example = "assay oracle jax tensor-ad-oracles/cases cases-with-jax",
          .options = arguments->records.options(
              {{"OUT", &arguments->folder, "A new folder"}, {"--on", &arguments->subject, "The JAX to run"}}),
          .run = [arguments](const CommonOptions& common) { return run_jax(*arguments, common); }};
}

const Registration registration(jax_command);

}  // namespace
}  // namespace assay
