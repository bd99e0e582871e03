#include "report/explanations.h"

#include <algorithm>
#include <cmath>

#include "base/json.h"
#include "explain/shares.h"
#include "report/escape.h"
#include "report/tables.h"
#include "report/timings.h"

namespace assay {
namespace {

constexpr std::size_t ops_listed = 6;

std::string percent(double share) { return fmt::format("{}%", std::lround(100 * share)); }

// Names the one or two ops that hold most of the cause, if their own times bear that out.
std::string place_of(const Explanation& explanation, const Attribution& attribution) {
  const Share& top = attribution.causes[0];
  std::vector<std::pair<double, std::string>> parts;
  double total = 0;
  for (const OpCost& op : explanation.ops) {
    if (const double part = part_in(op, top.cause, attribution.gap_seconds); part > 0)
      total += parts.emplace_back(part, op.op).first;
  }
  std::ranges::sort(parts, std::greater());
  total = std::max(total, top.share.estimate * std::abs(attribution.gap_seconds));
  const bool has_second = parts.size() > 1 && parts[0].first < 0.85 * total && parts[1].first > 0.15 * total;
  const double held = parts.empty() ? 0 : (parts[0].first + (has_second ? parts[1].first : 0)) / total;
  if (held < 0.5) return "";
  return fmt::format(", {} in {}{}", held >= 0.85 ? "nearly all" : "mostly", parts[0].second,
                     has_second ? " and in " + parts[1].second : "");
}

double typical(const Times& times) {
  std::vector<double> medians(times.size());
  std::ranges::transform(times, medians.begin(), median);
  return median(medians);
}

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
  const auto cost = [](const OpCost& op, std::size_t side) {
    return op.count * op.gradient_seconds.value_or(op.seconds)[side];
  };
  std::vector<OpCost> ops = explanation.ops;
  std::vector<std::string> listed;
  for (const std::size_t side : {1, 0}) {
    std::ranges::stable_sort(ops, std::greater(), [&](const OpCost& op) { return cost(op, side); });
    for (std::size_t i = 0; i < std::min(ops_listed, ops.size()); ++i) listed.push_back(ops[i].op);
  }
  Table table{{"Uses", explanation.subjects[0], explanation.subjects[1], "Op, timed alone"}};
  for (const OpCost& op : ops) {
    if (std::ranges::count(listed, op.op) == 0) continue;
    table.push_back({fmt::format("{:.0f}", op.count), duration_text(cost(op, 0)), duration_text(cost(op, 1)),
                     op.op + (op.gradient_seconds ? ", with its gradient" : "")});
  }
  return table;
}

Table profile_table(const Explanation& explanation, std::size_t side) {
  Table table{{"Samples", "Function in " + explanation.subjects[side]}};
  for (const auto& [name, share] : explanation.profiles[side].functions) table.push_back({percent(share), name});
  return table;
}

std::string missing_profile(const Explanation& explanation, std::size_t side) {
  return fmt::format("There is no profile of {}: {}.", explanation.subjects[side], explanation.profiles[side].problem);
}

std::string smallest_sentence(const Explanation& explanation) {
  if (!explanation.smallest)
    return "No part that was tried shows the gap alone, so the smallest program is the workload.";
  return fmt::format("The smallest program that shows the gap is {}, with a time ratio of {}.",
                     explanation.smallest->description, interval_text(explanation.smallest->ratio));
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
  if (!attribution.has_clear_cause())
    return fmt::format("{}; no cause stands out, and {} is unexplained.", gap, percent(unexplained));
  return fmt::format("{}; {} is {}{}{}.", gap, percent(top.share.estimate), top.cause,
                     place_of(explanation, attribution),
                     unexplained > 0.25 ? fmt::format(", but {} is unexplained", percent(unexplained)) : "");
}

std::string explanation_text(const Explanation& explanation, const std::string& folder) {
  std::string text = text_table({{explanation_sentence(explanation)}});
  if (attribute(explanation).causes.empty()) return text;
  for (const Table& table : {causes_table(explanation), experiments_table(explanation), ops_table(explanation)})
    text += "\n" + text_table(table);
  for (const std::size_t side : {0, 1}) {
    const SampledProfile& profile = explanation.profiles[side];
    text += profile.problem.empty()
                ? fmt::format("\n{}The flame graph is {}/{}\n", text_table(profile_table(explanation, side)), folder,
                              profile.flame_graph)
                : "\n" + missing_profile(explanation, side) + "\n";
  }
  text += "\n" + smallest_sentence(explanation) + "\n";
  return explanation.smallest ? text + fmt::format("  {}/{}\n", folder, explanation.smallest->file) : text;
}

std::string explanation_markdown(const Explanation& explanation, const std::string& chart) {
  std::string text = markdown_text(explanation_sentence(explanation)) + "\n";
  if (!attribute(explanation).causes.empty()) {
    text += fmt::format("\n![The share of each cause]({})\n\n{}", chart, markdown_text(smallest_sentence(explanation)));
    text += explanation.smallest
                ? fmt::format(" [Its case]({}) is a workload of its own.\n", explanation.smallest->file)
                : "\n";
    for (const Table& table : {causes_table(explanation), experiments_table(explanation), ops_table(explanation)})
      text += "\n" + markdown_table(table);
    for (const std::size_t side : {0, 1}) {
      const SampledProfile& profile = explanation.profiles[side];
      text += profile.problem.empty()
                  ? fmt::format("\n{}\n[Flame graph]({})\n", markdown_table(profile_table(explanation, side)),
                                profile.flame_graph)
                  : "\n" + markdown_text(missing_profile(explanation, side)) + "\n";
    }
  }
  return section("Why: " + markdown_text(explanation.workload), text);
}

std::string chart_file(std::size_t position) { return fmt::format("gaps/{}/causes.svg", position + 1); }

std::string causes_chart(const Explanation& explanation) {
  const std::vector<Share> shares = shares_of(explanation);
  double low = 0;
  double high = 1;
  for (const Share& each : shares) {
    low = std::min(low, each.share.low);
    high = std::max(high, each.share.high);
  }
  const auto x = [&](double share) { return 170 + 410 * (share - low) / (high - low); };
  const std::size_t height = 22 * shares.size() + 8;
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="600" height="{0}" font-family="sans-serif" font-size="13">)"
      R"(<rect width="600" height="{0}" fill="white"/><path d="M{1:.1f} 0V{0}M{2:.1f} 0V{0}" stroke="#bbb"/>)",
      height, x(0), x(1));
  for (std::size_t row = 0; row < shares.size(); ++row) {
    const auto& [cause, share, problem] = shares[row];
    svg += fmt::format(
        R"svg(<g transform="translate(0 {})"><text x="4" y="5">{}</text><text x="155" y="5" text-anchor="end">{}</text>)svg"
        R"(<path d="M{:.1f} 0H{:.1f}" stroke="{}" stroke-width="16"/><path d="M{:.1f} 0H{:.1f}" stroke="black"/></g>)"
        "\n",
        22 * row + 15, cause, problem.empty() ? percent(share.estimate) : "-", x(0), x(share.estimate),
        row + 1 == shares.size() ? "#aaa" : "#e8853d", x(share.low), x(share.high));
  }
  return svg + "</svg>\n";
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
