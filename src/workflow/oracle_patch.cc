#include "workflow/oracle_patch.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/lists.h"
#include "oracle/stored.h"
#include "oracle/translation.h"
#include "report/upstream_benchmark.h"

namespace assay {
namespace {

constexpr const char* registry_file = "docs/math/registry.json";
constexpr const char* note_file = "docs/math/assay.md";

void require_agreement(Worker& replayer, const OracleRecord& record, const Case& test) {
  for (const auto& [check, stored] : record.probes.at(0).stored) {
    const Answer answer = replayer.run(test, {{check, nestings(check)[0]}}).at(0);
    // Upstream runs another release on other machines, whose rounding errors can be several times as large.
    const Tolerance with_margin{record.tolerance(check).relative / 8, record.tolerance(check).absolute / 8};
    if (const Verdict verdict = grade_as_stored(test, check, answer, stored, with_margin); verdict.grade != Grade::ok)
      throw InputError("PyTorch's own {} is {} there: {}", name_of(check), name_of(verdict.grade), describe(verdict));
  }
}

void register_families(UpstreamPatch& patch, const std::vector<std::string>& families) {
  Json registry = within(registry_file, [&] { return parse_json(patch.content_of(registry_file)); });
  for (const std::filesystem::path family : families) {
    const Json entry{{"op", family.parent_path().string()},
                     {"family", family.filename().string()},
                     {"note_path", note_file},
                     {"anchor", "assay-families"}};
    if (std::ranges::count(as_array(member(registry, "entries")), entry) == 0) registry["entries"].push_back(entry);
  }
  patch.write(registry_file, json_text(registry, 2) + "\n");
  patch.write_template(note_file, "oracles.md");
}

// Upstream looks each family up among PyTorch's own samples, and these are not there.
void wire_checks(UpstreamPatch& patch) {
  patch.write_template("generators/assay_v1.py", "oracles.py");
  patch.insert("validators/replay.py", {"def _replay_success_case(", "-> None:"},
               "    from generators import assay_v1\n\n    if assay_v1.owns(record):\n        assay_v1.replay(record)\n"
               "        return\n\n");
  patch.insert("scripts/check_upstream_ad_tolerances.py", {"in load_case_file("},
               "            if record[\"provenance\"][\"source_repo\"] == \"assay\":\n                continue\n");
  patch.insert(
      "scripts/check_regeneration.py", {"def check_regeneration(", "materialize_all_case_families("},
      "        from generators import assay_v1\n\n        assay_v1.materialize(cases_root, regenerated_root)\n");
}

}  // namespace

OraclePatch::OraclePatch(const std::filesystem::path& checkout)
    : patch_(checkout, "tensor-ad-oracles", registry_file), replayer_(find_subject(upstream_replayer)) {}

void OraclePatch::add(const std::string& line) {
  Json json = parse_record_line(line);
  const OracleRecord record = read_record(json);
  if (record.extension.is_null() || !record.has_references()) throw InputError("it is no exported oracle of assay's");
  const Case test = translate(record).at(0).test;
  require_agreement(replayer_, record, test);
  const std::optional<Script> program = replayer_.definition(test);
  if (!program) throw InputError("its program cannot be written in PyTorch");

  // The names become paths.
  const std::string op = upstream_name(record.op);
  const std::string family = upstream_id(record.family);
  const std::string source = fmt::format("generators/assay_programs/{}_{:.8}.py", op, content_hash(program->text));
  json["op"] = op;
  json["family"] = family;
  json["provenance"]["source_file"] = source;
  json["provenance"]["source_function"] = "program";
  const std::string file = fmt::format("cases/{}/{}.jsonl", op, family);
  const std::string lines = patch_.content_of(file);
  if (lines.find("\"case_id\":" + json_text(record.id)) != std::string::npos)
    throw InputError("upstream has it already");
  patch_.write(file, lines + json_text(json) + "\n");
  patch_.write(source, program->text);
  add_once(families_, op + "/" + family);
}

std::string OraclePatch::diff() && {
  register_families(patch_, families_);
  wire_checks(patch_);
  return patch_.diff();
}

}  // namespace assay
