#include "report/explanations.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/lists.h"
#include "explain/holders.h"
#include "fault/faults.h"
#include "report/gap_text.h"
#include "report/render.h"
#include "report/timings.h"

namespace assay {
namespace {

constexpr std::size_t ops_listed = 6;

std::string percent(double share) { return fmt::format("{}%", std::lround(100 * share)); }

// Ops that differ only in a number have one name. Their times are averaged over their uses.
std::vector<OpCost> ops_by_name(const Explanation& explanation) {
  std::vector<OpCost> ops;
  for (const OpCost& each : explanation.ops) {
    const auto same = std::ranges::find_if(ops, [&](const OpCost& other) {
      return other.op == each.op && other.product_seconds.has_value() == each.product_seconds.has_value() &&
             other.gradient_seconds.has_value() == each.gradient_seconds.has_value();
    });
    if (same == ops.end()) {
      ops.push_back(each);
      continue;
    }
    same->count += each.count;
    const auto average = [&](Both<double>& mean, const Both<double>& added) {
      for (const std::size_t side : {0, 1}) mean[side] = std::lerp(mean[side], added[side], each.count / same->count);
    };
    average(same->seconds, each.seconds);
    if (same->product_seconds && each.product_seconds) average(*same->product_seconds, *each.product_seconds);
    if (same->gradient_seconds && each.gradient_seconds) average(*same->gradient_seconds, *each.gradient_seconds);
  }
  return ops;
}

// The seconds that each op's own times put under the cause, largest first, and the seconds of the whole cause.
std::pair<std::vector<std::pair<double, std::string>>, double> parts_of(const Explanation& explanation,
                                                                        const Attribution& attribution,
                                                                        const Share& cause) {
  std::vector<std::pair<double, std::string>> parts;
  double total = 0;
  for (const OpCost& op : ops_by_name(explanation)) {
    if (const double part = part_in(op, cause.cause, attribution.gap_seconds); part > 0)
      total += parts.emplace_back(part, op.op).first;
  }
  std::ranges::sort(parts, std::greater());
  return {parts, std::max(total, cause.share.estimate * std::abs(attribution.gap_seconds))};
}

// Names the one or two ops that hold most of the cause, if their own times bear that out.
std::string place_of(const Explanation& explanation, const Attribution& attribution) {
  const auto [parts, total] = parts_of(explanation, attribution, attribution.causes[0]);
  const bool has_second = parts.size() > 1 && parts[0].first < 0.85 * total && parts[1].first > 0.15 * total;
  const double held = parts.empty() ? 0 : (parts[0].first + (has_second ? parts[1].first : 0)) / total;
  if (held < 0.5) return "";
  return fmt::format(", {} in {}{}", held >= 0.85 ? "nearly all" : "mostly", parts[0].second,
                     has_second ? " and in " + parts[1].second : "");
}

// A sentence with a space before it, or nothing.
std::string holders_text(const Explanation& explanation) {
  const GapHolders holders = holders_of(explanation);
  if (holders.functions.empty()) return "";
  const auto names = mapped(holders.functions,
                            [](const SampledFunction& each) { return fmt::format("{} ({})", each.name, each.home); });
  const std::string place =
      fmt::format("{}{}", fmt::join(names, " and "), holders.with_callees ? ", with what it calls" : "");
  if (holders.of_gap >= 0.5 && !explanation.overrun)
    return fmt::format(" At least {} of the gap is in {}.", percent(holders.of_gap), place);
  return fmt::format(" {} of {}'s {} is in {}.", percent(holders.of_time),
                     explanation.subjects.at(explanation.slower_side()),
                     explanation.overrun ? "time at the start" : "time", place);
}

double cost_of(const OpCost& op, std::size_t side) { return op.count * op.gradient_seconds.value_or(op.seconds)[side]; }

// The op that costs the slower side most, by the times of the ops alone. Empty if none was timed.
std::string costliest_op(const Explanation& explanation) {
  const auto cost = [&](const OpCost& op) { return cost_of(op, explanation.slower_side()); };
  return explanation.ops.empty() ? "" : std::ranges::max(ops_by_name(explanation), {}, cost).op;
}

// For a gap that no op and no function holds much of, the largest piece is still the place to start.
std::string spread_text(const Explanation& explanation, const Attribution& attribution) {
  const auto [parts, total] = parts_of(explanation, attribution, attribution.causes[0]);
  if (!parts.empty() && attribution.has_clear_cause())
    return fmt::format(" That is spread over many ops; the largest, with {} of it, is {}.",
                       percent(parts[0].first / total), parts[0].second);
  std::vector<std::string> places;
  if (const std::string op = costliest_op(explanation); !op.empty()) places.push_back("its costliest op is " + op);
  if (const SampledFunction* function = deepest_notable_function(explanation.slower_profile()))
    places.push_back(fmt::format("{} of its time is in {} ({}), with what it calls", percent(function->total),
                                 function->name, function->home));
  if (places.empty()) return "";
  return fmt::format(" No one place in {} was found to hold most of the gap; {}.",
                     explanation.subjects.at(explanation.slower_side()), fmt::join(places, ", and "));
}

std::string overrun_sentence(const Explanation& explanation) {
  const Gap gap{.topic = explanation.workload,
                .threads = explanation.threads,
                .cost = explanation.cost(),
                .ratio = explanation.ratio(),
                .is_lower_bound = true,
                .amounts = {explanation.overrun.value().least, explanation.baseline_amount}};
  return gap_statement(gap, explanation.subjects[0], explanation.subjects[1]) + holders_text(explanation);
}

double typical(const Times& times) { return median(mapped(times, median)); }

Table experiments_table(const Explanation& explanation) {
  const auto& [subject, baseline] = explanation.subjects;
  Table table{{"Experiment", subject, baseline, "Page faults"}};
  for (const Experiment& each : explanation.experiments) {
    if (!each.problem.empty()) continue;
    table.push_back({each.name, duration_text(typical(each.seconds[0])), duration_text(typical(each.seconds[1])),
                     fmt::format("{:.0f}, {:.0f}", each.page_faults[0], each.page_faults[1])});
  }
  return table;
}

// The costliest on either side, in the subject's order.
Table ops_table(const Explanation& explanation) {
  std::vector<OpCost> ops = ops_by_name(explanation);
  std::vector<std::string> listed;
  for (const std::size_t side : {1, 0}) {
    std::ranges::stable_sort(ops, std::greater(), [&](const OpCost& op) { return cost_of(op, side); });
    for (std::size_t i = 0; i < std::min(ops_listed, ops.size()); ++i) listed.push_back(ops[i].op);
  }
  Table table{{"Uses", explanation.subjects[0], explanation.subjects[1], "Op, timed alone"}};
  for (const OpCost& op : ops) {
    if (std::ranges::count(listed, op.op) == 0) continue;
    table.push_back({fmt::format("{:.0f}", op.count), duration_text(cost_of(op, 0)), duration_text(cost_of(op, 1)),
                     op.op + (op.gradient_seconds ? ", with its gradient" : "")});
  }
  return table;
}

// `folder` goes in front of the paths of its files.
TemplateData explanation_data(const Explanation& explanation, const std::string& folder) {
  TemplateData data{{"workload", explanation.workload}, {"sentence", explanation_sentence(explanation)}};
  const bool has_shares = !attribute(explanation).causes.empty();
  if (has_shares)
    data["tables"] = std::vector{causes_table(explanation), experiments_table(explanation), ops_table(explanation)};
  data["profiles"] = TemplateData::array();
  for (std::size_t side = 0; side < (has_shares ? 2 : explanation.overrun ? 1 : 0); ++side) {
    const SampledProfile& profile = explanation.profiles[side];
    Table table{{"Samples", "Function in " + explanation.subjects[side]}};
    for (const auto& [name, share] : profile.functions) table.push_back({percent(share), name});
    data["profiles"].push_back({{"subject", explanation.subjects[side]},
                                {"problem", profile.problem},
                                {"functions", table},
                                {"flame_graph", folder + profile.flame_graph}});
  }
  if (const auto& smallest = explanation.smallest)
    data["smallest"] = {{"description", smallest->description},
                        {"ratio", interval_text(smallest->ratio)},
                        {"file", folder + smallest->file}};
  return data;
}

}  // namespace

std::vector<Share> shares_of(const Explanation& explanation) {
  Attribution attribution = attribute(explanation);
  if (!attribution.causes.empty()) attribution.causes.push_back({"unexplained", attribution.unexplained()});
  return attribution.causes;
}

Table causes_table(const Explanation& explanation) {
  constexpr double bar_width = 30;
  Table table{{"Cause", "Share", "95% interval", ""}};
  for (const auto& [cause, share, problem] : shares_of(explanation)) {
    std::string bar;
    for (long i = std::lround(bar_width * std::min(std::abs(share.estimate), 1.5)); i > 0; --i)
      bar += share.estimate > 0 ? "█" : "░";
    table.push_back(problem.empty()
                        ? Row{cause, percent(share.estimate), percent(share.low) + " to " + percent(share.high), bar}
                        : Row{cause, "-", "-", "not measured: " + problem});
  }
  return table;
}

std::string explanation_sentence(const Explanation& explanation) {
  if (explanation.overrun) return overrun_sentence(explanation);
  const Attribution attribution = attribute(explanation);
  const auto& [subject, baseline] = explanation.subjects;
  const double ratio = explanation.ratio().estimate;
  if (attribution.causes.empty()) {
    return fmt::format(
        "The gap between {} and {} on {} did not recur in fresh restarts, so there is nothing to explain.", subject,
        baseline, explanation.workload);
  }
  const Share& top = attribution.causes[0];
  const double unexplained = attribution.unexplained().estimate;
  const std::string gap =
      fmt::format("{} is {} times {} than {} on {}", subject, ratio_text(std::max(ratio, 1 / ratio)),
                  ratio > 1 ? "slower" : "faster", baseline, explanation.workload);
  const std::string place = attribution.has_clear_cause() ? place_of(explanation, attribution) : "";
  std::string holders = holders_text(explanation);
  if (place.empty() && holders.empty()) holders = spread_text(explanation, attribution);
  if (!attribution.has_clear_cause())
    return fmt::format("{}; no cause stands out, and {} is unexplained.{}", gap, percent(unexplained), holders);
  return fmt::format("{}; {} is {}{}{}.{}", gap, percent(top.share.estimate), top.cause, place,
                     unexplained > 0.25 ? fmt::format(", but {} is unexplained", percent(unexplained)) : "", holders);
}

std::string place_to_start(const Explanation& explanation) {
  if (std::string holder = hot_function(explanation); !holder.empty()) return holder;
  const Attribution attribution = attribute(explanation);
  if (attribution.has_clear_cause()) {
    const auto parts = parts_of(explanation, attribution, attribution.causes[0]).first;
    if (!parts.empty()) return parts[0].second;
  }
  const SampledFunction* function = deepest_notable_function(explanation.slower_profile());
  return function != nullptr ? function->name : costliest_op(explanation);
}

std::string_view meaning_of_cause(const std::string& cause) {
  static const std::map<std::string, std::string_view> meanings{
      {"threading", "what several threads cost, or fail to gain"},
      {"allocation", "getting fresh memory from the system"},
      {"autodiff", "all the work of the gradient"},
      {cause::recording, "recording the forward pass for its gradient"},
      {cause::graph, "building and walking the graph of the gradient, whatever the sizes"},
      {cause::backward_kernels, "the arithmetic of the gradient"},
      {"dispatch", "the cost of calling each op, whatever the sizes"},
      {"gemm", "matrix products"},
      {"layout", "moving data into another order"},
      {"factorisation", "SVD, QR, solves and the like"},
      {"elementwise", "elementwise ops and reductions"},
      {"fusion", "running a chain of elementwise ops one by one"}};
  return meanings.contains(cause) ? meanings.at(cause) : "what the other causes leave";
}

std::string explanation_text(const Explanation& explanation, const std::string& folder) {
  return text_table({{explanation_sentence(explanation)}}) +
         render("explanation.txt", explanation_data(explanation, folder + "/"));
}

std::string explanation_markdown(const Explanation& explanation, const std::string& chart) {
  TemplateData data = explanation_data(explanation, "");
  data["chart"] = chart;
  return render("explanation.md", data);
}

std::string chart_file(std::size_t position) { return fmt::format("gaps/{}/causes.svg", position + 1); }

std::string causes_chart(const Explanation& explanation) {
  double low = 0;
  double high = 1;
  for (const Share& each : shares_of(explanation)) {
    low = std::min(low, each.share.low);
    high = std::max(high, each.share.high);
  }
  return render("causes.svg", {{"bars", causes_json({explanation})}, {"low", low}, {"high", high}});
}

Json causes_json(const std::vector<Explanation>& explanations) {
  Json causes = Json::array();
  for (const Explanation& explanation : explanations) {
    for (const auto& [cause, share, problem] : shares_of(explanation)) {
      causes.push_back({{"cause", cause},
                        {"share", share.estimate},
                        {"low", share.low},
                        {"high", share.high},
                        {"problem", problem.empty() ? Json() : Json(problem)},
                        {"workload", explanation.workload},
                        {"subject", explanation.subjects[0]},
                        {"baseline", explanation.subjects[1]}});
    }
  }
  return causes;
}

}  // namespace assay
