#include "report/upstream_benchmark.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/json.h"
#include "base/lists.h"
#include "bench/comparison.h"
#include "ops/einsum_plan.h"
#include "program/program_json.h"

namespace assay {
namespace {

// Null unless the program is one op on all its inputs, in their order.
const Node* only_op(const Program& program) {
  const Function& entry = program.entry();
  if (entry.nodes.size() != 1 || entry.nodes[0].kind != Node::table_op) return nullptr;
  return std::ranges::equal(entry.nodes[0].in, counting(entry.parameters)) ? entry.nodes.data() : nullptr;
}

// As opt_einsum spells its labels.
std::string symbol_of(Index label) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (label < std::ssize(letters)) return {letters[label]};
  return parse_json(fmt::format(R"("\u{:04x}")", label + 140));
}

std::string equation_of(const Attrs& attrs, bool is_column_major) {
  const auto term = [&](Labels labels) {
    if (is_column_major) std::ranges::reverse(labels);
    return fmt::format("{}", fmt::join(labels | std::views::transform(symbol_of), ""));
  };
  std::vector<std::string> terms = mapped(attrs["inputs"].integer_lists(), term);
  return fmt::format("{}->{}", fmt::join(terms, ","), term(attrs["output"].integers()));
}

Json einsum_instance(const Signature& signature) {
  const EinsumPlan plan = plan_einsum(signature);
  double products = 0;
  double largest = 1;
  for (std::size_t step = 0; step < plan.contractions.size(); ++step) {
    double size = 1;
    for (const auto& [label, extent] : plan.extents(plan.contractions[step])) size *= static_cast<double>(extent);
    products += size;
    largest = std::max(largest, static_cast<double>(element_count(plan.shapes[signature.operands.size() + step])));
  }
  const Json path{{"path", signature.attrs["path"].integer_lists()},
                  {"log2_size", std::log2(largest)},
                  {"log10_flops", std::log10(std::max(products, 1.0))}};
  Json instance{{"format_string", equation_of(signature.attrs, false)},
                {"format_string_rowmajor", equation_of(signature.attrs, false)},
                {"format_string_colmajor", equation_of(signature.attrs, true)},
                {"dtype", name_of(signature.results[0].dtype)},
                {"num_tensors", signature.operands.size()},
                {"paths", {{"opt_size", path}, {"opt_flops", path}}}};
  for (const TensorType& type : signature.operands) {
    instance["shapes"].push_back(type.shape);
    instance["shapes_colmajor"].push_back(Shape(type.shape.rbegin(), type.shape.rend()));
  }
  return instance;
}

Json timing_json(const Series& series, const Standing& standing) {
  std::vector<double> milliseconds;
  for (const Samples& samples : series.restarts) {
    for (const double seconds : samples.seconds) milliseconds.push_back(1000 * seconds);
  }
  std::ranges::sort(milliseconds);
  const auto quantile = [&](double share) {
    return milliseconds[std::lround(share * static_cast<double>(milliseconds.size() - 1))];
  };
  return {{"warmup_runs", series.restarts.size()},
          {"timed_runs", milliseconds.size()},
          {"compile_time_ms", nullptr},
          {"first_run_ms", 1000 * standing.prepare_seconds.value_or(0)},
          {"median_ms", quantile(0.5)},
          {"min_ms", quantile(0)},
          {"p95_ms", quantile(0.95)},
          {"iqr_ms", quantile(0.75) - quantile(0.25)},
          {"timing_scope", "steady_state_host_api"}};
}

}  // namespace

std::string upstream_id(const std::string& workload) { return "assay_" + upstream_name(workload); }

std::string upstream_name(const std::string& name) {
  constexpr std::size_t longest = 80;
  std::string id = name.substr(0, longest);
  for (char& c : id) {
    const auto byte = static_cast<unsigned char>(c);
    c = std::isalnum(byte) != 0 ? static_cast<char>(std::tolower(byte)) : '_';
  }
  return id;
}

std::string upstream_backend(const std::string& library, const std::string& mode) {
  if (library == "tenferro") return "tenferro-" + (mode == "compiled" ? "trace" : mode);
  return fmt::format("{}-cpu{}", library == "torch" ? "pytorch" : library, mode == "eager" ? "" : "-" + mode);
}

std::string upstream_suite(const Case& test, const std::vector<std::string>& backends, const std::string& folder) {
  const std::string id = upstream_id(test.name);
  const Json run{{"warmups", 3}, {"runs", 15}, {"timing_scope", "steady_state_host_api"}};
  const Json suite{{"schema_version", 1},
                   {"suite_id", "cpu/" + id},
                   {"title", test.name},
                   {"description", "A workload on which assay confirmed a gap."},
                   {"defaults", {{"device", {{"kind", "cpu"}, {"ordinal", 0}}}, {"run", run}}},
                   {"backends", backends},
                   {"problems", {{"source", folder}, {"include", Json::array({id})}}}};
  // JSON is YAML too, and no name can break its quoting.
  return json_text(suite, 2) + "\n";
}

Json upstream_instance(const Case& test, const std::string& inputs_file,
                       const std::map<std::string, std::string>& programs) {
  Json instance{{"name", upstream_id(test.name)}, {"intent", "The workload " + test.name + " of assay"}};
  if (const Node* node = only_op(test.program); node != nullptr && node->name() == "einsum") {
    instance.update(einsum_instance(test.program.entry().signature_of(*node)));
    return instance;
  }
  for (const Tensor& input : test.inputs) instance["inputs"].push_back(type_json(input.type()));
  // Upstream's tables show these for every instance.
  Index largest = 1;
  for (const Function& function : test.program.functions) {
    for (const TensorType& type : function.values) largest = std::max(largest, element_count(type.shape));
  }
  const Json path{{"path", Json::array()},
                  {"log2_size", std::log2(largest)},
                  {"log10_flops", std::log10(std::max(cost_of(test.program), 1.0))}};
  instance.update({{"inputs_file", inputs_file},
                   {"programs", programs},
                   {"num_tensors", test.inputs.size()},
                   {"paths", {{"opt_size", path}, {"opt_flops", path}}}});
  return instance;
}

std::optional<Json> upstream_result(const Case& test, const Measurement& measurement, std::size_t subject,
                                    const std::string& backend) {
  const Node* node = only_op(test.program);
  const Standing standing = standing_of(measurement, subject);
  const std::vector<std::string_view> listed{"matmul", "einsum", "qr", "solve", "svd", "eigh"};
  if (node == nullptr || std::ranges::count(listed, node->name()) == 0 || !standing.seconds) return std::nullopt;
  const bool is_batched = node->name() == "matmul" && test.program.entry().output_types()[0].shape.size() > 2;
  const std::string id = upstream_id(test.name);
  return Json{
      {"schema_version", 1},
      {"suite_id", "cpu/" + id},
      {"problem_id", id},
      {"op", is_batched ? "batched_matmul" : node->name()},
      {"backend", backend},
      {"status", "ok"},
      {"timing", timing_json(measurement.series[subject], standing)},
      {"verification",
       {{"status", "passed"},
        {"reference_backend", fmt::format("assay-{}", name_of(standing.verification.value_or(Verdict{}).basis))},
        {"rtol", nullptr},
        {"atol", nullptr}}},
      {"execution",
       {{"device", "cpu"},
        {"device_ordinal", 0},
        {"execution_path", "public API, through assay's worker"},
        {"synchronization", "outputs are forced inside the timer"},
        {"layout", "the library's own"},
        {"dtype", name_of(test.inputs[0].dtype())},
        {"notes",
         fmt::format("{} threads, {} processes", measurement.threads, measurement.series[subject].restarts.size())}}}};
}

}  // namespace assay
