#include "bench/workload.h"

#include <algorithm>
#include <cctype>

#include "base/build_info.h"
#include "base/error.h"
#include "base/json.h"
#include "bench/einsum_instance.h"
#include "bench/einsum_suite.h"
#include "program/case_file.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

std::vector<fs::path> suite_files() {
  const fs::path folder = fs::path(resource_root()) / "workloads";
  std::error_code error;
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const fs::path& file = entry.path();
    if (file.extension() == ".py" && !file.filename().string().starts_with('_')) files.push_back(file);
  }
  if (error) throw RunError("cannot list the built-in workloads in {}: {}", folder.string(), error.message());
  std::ranges::sort(files);
  return files;
}

std::vector<Workload> traced_workloads(const fs::path& file, std::uint64_t seed, const std::vector<std::string>& only) {
  std::vector<Workload> workloads;
  for (TracedCase& traced : trace_file(file, seed, only)) {
    workloads.push_back({std::move(traced.test), std::move(traced.expectations)});
  }
  return workloads;
}

std::vector<Workload> python_workloads(const fs::path& file, std::uint64_t seed, bool quick) {
  std::vector<std::string> only;
  for (const TracedName& each : quick ? list_traced(file) : std::vector<TracedName>()) {
    if (each.quick) only.push_back(each.name);
  }
  return traced_workloads(file, seed, only);
}

Case json_case(const fs::path& file, std::uint64_t seed, EinsumPath path) {
  const Json json = read_json(file);
  if (json.contains("assay_case")) return read_case(file, seed);
  if (json.contains("format_string")) return read_einsum_instance(file, path, seed);
  throw InputError("{}: has neither the 'assay_case' of a case file nor the 'format_string' of an einsum instance",
                   file.string());
}

std::vector<Workload> builtin_named(const std::string& spec, std::uint64_t seed, bool quick) {
  std::vector<std::string> known;
  for (const fs::path& file : suite_files()) {
    if (spec == file.stem()) return python_workloads(file, seed, quick);
    known.push_back(file.stem());
    if (!spec.starts_with(file.stem().string() + "/")) continue;
    for (const TracedName& each : list_traced(file)) {
      if (spec == each.name) return traced_workloads(file, seed, {each.name});
    }
  }
  std::error_code ignored;
  if (fs::exists(spec, ignored)) throw InputError("{}: expected a file ending in .py, .json, .yaml or .yml", spec);
  for (const TracedName& each : builtin_workloads()) known.push_back(each.name);
  throw unknown_name("workload", spec, known);
}

}  // namespace

std::vector<Workload> find_workloads(const std::string& spec, std::uint64_t seed, bool quick, EinsumPath path) {
  const fs::path file = spec;
  std::string extension = file.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  if (extension == ".py") return python_workloads(file, seed, quick);
  std::vector<Workload> workloads;
  if (extension == ".json") {
    workloads.push_back({json_case(file, seed, path)});
  } else if (extension == ".yaml" || extension == ".yml") {
    for (const fs::path& instance : read_einsum_suite(file)) {
      workloads.push_back({within(spec, [&] { return read_einsum_instance(instance, path, seed); })});
    }
  } else {
    workloads = builtin_named(spec, seed, quick);
  }
  return workloads;
}

std::vector<TracedName> builtin_workloads() {
  std::vector<TracedName> names;
  for (const fs::path& file : suite_files()) {
    for (const TracedName& each : list_traced(file)) names.push_back(each);
  }
  return names;
}

}  // namespace assay
