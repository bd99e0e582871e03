#include "workflow/benchmark_patch.h"

#include "base/json.h"
#include "report/upstream_benchmark.h"
#include "workflow/upstream_patch.h"

namespace assay {
namespace {

constexpr const char* runner_file = "scripts/benchmark_python.py";

std::string timing_lines(const std::string& backend) {
  return fmt::format(R"(    if "programs" in instance:
        from assay_programs import milliseconds_of

        if "{0}" not in instance["programs"]:
            return None, "it has no program for {0}"
        return compute_stats(milliseconds_of(instance, "{0}", bench_warmups(), bench_runs())), None
)",
                     backend);
}

}  // namespace

std::string benchmark_patch(const std::filesystem::path& checkout, const Case& test,
                            const std::vector<std::string>& backends, const std::map<std::string, std::string>& files) {
  UpstreamPatch patch(checkout, "tenferro-benchmark", runner_file);
  const std::string id = upstream_id(test.name);
  const std::string& instance = files.at(fmt::format("data/instances/{}.json", id));
  const bool has_programs = parse_json(instance).contains("programs");
  // Upstream's tests take every file of data/instances for an einsum.
  const std::string folder = has_programs ? "data/programs" : "data/instances";
  patch.write(fmt::format("{}/{}.json", folder, id), instance);
  patch.write(fmt::format("benchmarks/cpu/{}.yaml", id), upstream_suite(test, backends, folder));
  if (!has_programs) return patch.diff();
  for (const auto& [file, content] : files) {
    if (file.starts_with("programs/")) patch.write(file, content);
  }
  patch.write_template("scripts/assay_programs.py", "programs.py");
  patch.insert(runner_file, {"def load_instances(", "DATA_DIR.glob("},
               "    paths += sorted(DATA_DIR.with_name(\"programs\").glob(\"*.json\"))\n");
  patch.insert(runner_file, {"def benchmark_pytorch(", "configure_pytorch_threads("}, timing_lines("pytorch-cpu"));
  patch.insert(runner_file, {"def benchmark_jax(", "jax.config.update("}, timing_lines("jax-cpu"));
  return patch.diff();
}

}  // namespace assay
