#include "bench/measurement.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/json.h"
#include "base/read_member.h"

namespace assay {
namespace {

constexpr int format_version = 1;
constexpr std::array<std::string_view, 4> status_names{"ok", "unsupported", "refused", "crashed"};

template <class Item, class Write>
Json list_json(const std::vector<Item>& items, Write write) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(write(item));
  return list;
}

Json samples_json(const Samples& samples) {
  Json json;
  json["prepare_seconds"] = samples.prepare_seconds;
  json["calls"] = samples.calls;
  json["seconds"] = samples.seconds;
  json["peak_bytes"] = samples.peak_bytes;
  json["page_faults"] = samples.page_faults;
  json["audit"]["wall"] = samples.audit.wall;
  json["audit"]["cpu"] = samples.audit.cpu;
  json["audit"]["cpus"] = samples.audit.cpus;
  json["audit"]["threads"] = list_json(samples.audit.threads, [](const ThreadTime& thread) {
    return Json{{"running", thread.running}, {"waiting", thread.waiting}};
  });
  return json;
}

Json series_json(const Series& series) {
  Json json;
  json["subject"] = series.subject;
  json["status"] = status_names.at(series.status);
  json["reason"] = series.reason;
  if (!series.obstacle.empty()) json["obstacle"] = series.obstacle;
  json["restless"] = series.restless;
  json["verification"] = nullptr;
  if (series.verification) add_verdict(json["verification"] = Json::object(), *series.verification);
  json["all_zero"] = series.all_zero;
  json["expectations"] = list_json(series.observations, observation_json);
  json["restarts"] = list_json(series.restarts, samples_json);
  return json;
}

template <class Read>
auto read_list(const Json& object, std::string_view key, Read read) {
  const Json& list = member(object, key);
  within(key, [&] { as_array(list); });
  std::vector<decltype(read(list))> items;
  for (const Json& item : list) {
    items.push_back(within(fmt::format("{}[{}]", key, items.size()), [&] { return read(item); }));
  }
  return items;
}

// Leaves the target as it is where the key is absent.
template <class Target, class Read>
void read_optional(const Json& object, std::string_view key, Target& target, Read read) {
  if (optional_member(object, key) != nullptr) target = read_member(object, key, read);
}

template <class Item, class Read>
std::vector<std::pair<Item, Item>> read_pairs(const Json& list, Read read) {
  std::vector<std::pair<Item, Item>> pairs;
  for (const Json& pair : as_array(list)) {
    if (as_array(pair).size() != 2) throw InputError("expected pairs");
    pairs.emplace_back(read(pair[0]), read(pair[1]));
  }
  return pairs;
}

int read_int(const Json& json) { return static_cast<int>(as_integer(json)); }

Answer::Status read_status(const Json& json) {
  const auto* found = std::ranges::find(status_names, as_text(json));
  if (found == status_names.end())
    throw unknown_name("status", as_text(json), {status_names.begin(), status_names.end()});
  return static_cast<Answer::Status>(found - status_names.begin());
}

Audit read_audit(const Json& json) {
  const auto read_thread = [](const Json& thread) {
    return ThreadTime{read_member(thread, "running", as_number), read_member(thread, "waiting", as_number)};
  };
  return {read_member(json, "wall", as_number), read_member(json, "cpu", as_number),
          read_list(json, "threads", read_thread), read_member(json, "cpus", read_int)};
}

Samples read_samples(const Json& json) {
  Samples samples{read_member(json, "prepare_seconds", as_number), read_member(json, "calls", read_int),
                  read_list(json, "seconds", as_number), read_member(json, "audit", read_audit)};
  read_optional(json, "peak_bytes", samples.peak_bytes, as_number);
  read_optional(json, "page_faults", samples.page_faults, as_number);
  return samples;
}

Observation read_observation(const Json& json) {
  const double imaginary = json.contains("got_imag") ? read_member(json, "got_imag", as_number) : 0;
  return {Expectation{read_member(json, "output", as_text), read_member(json, "value", as_number),
                      read_member(json, "tolerance", as_number)},
          {read_member(json, "got", as_number), imaginary}};
}

Series read_series(const Json& json) {
  Series series{.subject = read_member(json, "subject", as_text),
                .status = read_member(json, "status", read_status),
                .reason = read_member(json, "reason", as_text),
                .restless = read_member(json, "restless", as_flag),
                .all_zero = read_member(json, "all_zero", as_flag),
                .observations = read_list(json, "expectations", read_observation),
                .restarts = read_list(json, "restarts", read_samples)};
  read_optional(json, "verification", series.verification, read_verdict);
  read_optional(json, "obstacle", series.obstacle, as_text);
  return series;
}

}  // namespace

Json observation_json(const Observation& observation) {
  Json json;
  json["output"] = observation.expected.output;
  json["value"] = observation.expected.value;
  json["tolerance"] = observation.expected.tolerance;
  json["got"] = number_json(observation.got.real());
  if (observation.got.imag() != 0) json["got_imag"] = number_json(observation.got.imag());
  return json;
}

Json measurement_json(const Measurement& measurement) {
  Json json;
  json["assay_measurement"] = format_version;
  json["workload"] = measurement.workload;
  json["content"] = measurement.content;
  json["threads"] = measurement.threads;
  json["cpus"] = measurement.cpus;
  if (!measurement.regime.empty()) json["regime"] = measurement.regime;
  if (!measurement.pairs.empty()) json["pairs"] = measurement.pairs;
  json["planned_restarts"] = measurement.planned_restarts;
  json["flops"] = measurement.demand.flops;
  json["bytes"] = measurement.demand.bytes;
  json["flop_rate"] = measurement.flop_rate;
  json["bandwidth"] = measurement.bandwidth;
  json["control"] = measurement.control;
  json["series"] = list_json(measurement.series, series_json);
  return json;
}

Measurement read_measurement(const Json& json) {
  if (const auto found = read_member(json, "assay_measurement", as_integer); found != format_version) {
    throw InputError("assay_measurement is {}, and this assay reads version {}", found, format_version);
  }
  Measurement measurement{read_member(json, "workload", as_text), read_member(json, "content", as_text),
                          read_member(json, "threads", read_int), read_list(json, "cpus", read_int),
                          read_list(json, "series", read_series)};
  read_optional(json, "regime", measurement.regime, as_text);
  read_optional(json, "pairs", measurement.pairs,
                [](const Json& list) { return read_pairs<std::size_t>(list, as_integer); });
  read_optional(json, "planned_restarts", measurement.planned_restarts, read_int);
  read_optional(json, "flops", measurement.demand.flops, as_number);
  read_optional(json, "bytes", measurement.demand.bytes, as_number);
  read_optional(json, "flop_rate", measurement.flop_rate, as_number);
  read_optional(json, "bandwidth", measurement.bandwidth, as_number);
  read_optional(json, "control", measurement.control,
                [](const Json& list) { return read_pairs<double>(list, as_number); });
  return measurement;
}

}  // namespace assay
