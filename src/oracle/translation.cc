#include "oracle/translation.h"

#include "base/error.h"
#include "oracle/call.h"
#include "oracle/observables.h"
#include "oracle/op_names.h"
#include "oracle/recovery.h"
#include "oracle/stored.h"
#include "program/case_file.h"

namespace assay {
namespace {

// Gives the case the record's inputs, and returns their values in a builder that is yet to be made.
ValueIds take_inputs(Case& test, const OracleRecord& record) {
  ValueIds parameters;
  test.input_names = call_order(record);
  for (const std::string& name : test.input_names) {
    parameters.push_back(static_cast<ValueId>(test.inputs.size()));
    test.inputs.push_back(record.inputs.at(name));
  }
  return parameters;
}

Tensor probe_for(const TensorType& type, const Tensor& stored, const std::string& what) {
  if (stored.type() != type) throw InputError("{} is {}, not {}", what, describe(stored.type()), describe(type));
  return stored;
}

Case success_case(const OracleRecord& record, const Probe& probe, const Tensor& pivots) {
  Case test;
  const ValueIds parameters = take_inputs(test, record);
  const std::vector<TensorType> types = types_of(test.inputs);
  for (std::size_t k = 0; k < types.size(); ++k) {
    const std::string& name = test.input_names[k];
    test.direction.emplace_back(probe_for(types[k], probe.direction.at(name), "the direction of " + name));
  }
  Builder builder(test.program, types);
  const auto observables = add_observables(builder, record, probe, add_call(builder, record, parameters, pivots));
  ValueIds outputs;
  for (const auto& [name, cotangent] : probe.cotangent) {
    if (!observables.contains(name)) throw InputError("{} has no output '{}'", record.op, name);
    outputs.push_back(observables.at(name));
    test.output_names.push_back(name);
    test.cotangent.emplace_back(probe_for(builder.type(outputs.back()), cotangent, "the cotangent of " + name));
  }
  builder.finish(outputs);
  return test;
}

Case error_case(const OracleRecord& record) {
  Case test{.output_names = {"loss"}};
  const ValueIds parameters = take_inputs(test, record);
  Builder builder(test.program, types_of(test.inputs));
  builder.finish({add_ill_defined_loss(builder, record, add_call(builder, record, parameters, {}))});
  draw_probes(test, 0);
  return test;
}

void translate_probe(const OracleRecord& record, const Probe& probe, Translation& translation) {
  const std::string op = table_name(record.op);
  Tensor pivots;
  if (op == "lu_solve") {
    const Tensor& factors = record.inputs.begin()->second;
    const auto case_with = [&](const Tensor& candidate) { return success_case(record, probe, candidate); };
    // Building the case first shows that the shapes fit.
    const Case unpivoted = case_with(identity_pivots(factors));
    const Tensor& slopes = probe.stored.at(Check::jvp).at(unpivoted.output_names[0]);
    pivots = stored_pivots(factors, slopes, case_with);
    if (slopes.size() > 0 && factors.shape().back() > 1) translation.recovered = "pivots";
  }
  translation.test = success_case(record, probe, pivots);
  if ((op == "eig" || op == "eigvals") && translation.test.inputs[0].size() > 0)
    translation.recovered = "order of eigenvalues";
}

template <class Fill>
Translation attempt(std::string name, std::vector<Check> checks, Fill fill) {
  Translation translation;
  try {
    fill(translation);
  } catch (const Obstacle& obstacle) {
    translation = {.obstacle = obstacle.what()};
  }
  translation.test.name = std::move(name);
  translation.test.checks = std::move(checks);
  return translation;
}

}  // namespace

std::vector<Translation> translate(const OracleRecord& record) {
  if (!record.extension.is_null()) {
    Case test = within("case", [&] { return read_case(member(record.extension, "case"), 0); });
    test.name = record.id;
    if (record.probes.size() > 1) throw InputError("a record with the key 'assay' has one probe");
    for (const Probe& probe : record.probes) {
      for (const auto& [check, stored] : probe.stored) as_answer(test, check, stored);
    }
    return {{std::move(test)}};
  }
  if (record.expects_error)
    return {attempt(record.id, {Check::vjp}, [&](Translation& each) { each.test = error_case(record); })};
  std::vector<Translation> translations;
  for (const Probe& probe : record.probes) {
    std::vector<Check> checks{Check::value};
    for (const auto& [check, tensors] : probe.stored) checks.push_back(check);
    translations.push_back(attempt(translations.empty() ? record.id : record.id + "#" + probe.id, checks,
                                   [&](Translation& each) { translate_probe(record, probe, each); }));
  }
  return translations;
}

}  // namespace assay
