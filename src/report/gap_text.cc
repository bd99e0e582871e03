#include "report/gap_text.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/lists.h"
#include "report/render.h"
#include "report/timings.h"

namespace assay {
namespace {

std::string amount_text(Cost cost, double amount) {
  return (amount <= least_measurable(cost) ? "at most " : "") +
         (cost == Cost::memory ? fmt::format("{:.0f} MB", amount / 1e6) : duration_text(amount));
}

std::string law_text(const std::optional<GrowthLaw>& law) {
  if (!law) return "-";
  return law->is_exponential ? fmt::format("{:.2f}^n", law->rate) : fmt::format("n^{:.1f}", law->rate);
}

Json law_json(const std::optional<GrowthLaw>& law) {
  return law ? Json{{"exponential", law->is_exponential}, {"rate", law->rate}} : Json();
}

// Calls `visit` with each ladder, each subject that has times on enough of its rungs, and those rungs.
template <class Visit>
void for_each_climb(const std::vector<Measurement>& measurements, Visit visit) {
  for (const Ladder& ladder : ladders_in(measurements)) {
    for (std::size_t subject = 0; subject < ladder.rungs[0].measurement->series.size(); ++subject) {
      if (const auto rungs = timed_rungs(ladder, subject); rungs.size() >= fewest_rungs) visit(ladder, subject, rungs);
    }
  }
}

// It has only its headings where there is no ladder.
Table growth_table(const std::vector<Measurement>& measurements) {
  Table table{{"Ladder", "Subject", "Threads", "Top n", "Time grows as", "Preparing", "Memory"}};
  for_each_climb(measurements, [&](const Ladder& ladder, std::size_t subject, const std::vector<Ladder::Rung>& rungs) {
    const Measurement& top = *rungs.back().measurement;
    Row& row = table.emplace_back(Row{ladder.name, top.series[subject].subject, std::to_string(top.threads),
                                      fmt::format("{:.0f}", rungs.back().size)});
    for (const Cost cost : all_costs) row.push_back(law_text(growth_law(rungs, subject, cost)));
  });
  return table;
}

TemplateData gaps_data(const std::vector<Measurement>& measurements) {
  const auto line = [](const Gap& gap) { return fit_for_record(gap_statement(gap, gap.slower, gap.faster)); };
  return {{"growth", growth_table(measurements)}, {"gaps", mapped(unusual_gaps_in(measurements), line)}};
}

}  // namespace

std::string gap_topic(const Gap& gap) {
  return gap.cost == Cost::time ? gap.topic : fmt::format("{} ({})", gap.topic, name_of(gap.cost));
}

std::string gap_phrase(const Gap& gap, const std::string& faster) {
  const std::string times =
      fmt::format("{}{} times", gap.is_lower_bound ? "over " : "", ratio_text(gap.ratio.estimate));
  if (gap.is_growth()) {
    return fmt::format("grows {} more in {} than {}{}", times, name_of(gap.cost), faster,
                       gap.laws[0] && gap.laws[0]->is_exponential ? ", exponentially" : "");
  }
  if (gap.cost == Cost::memory) return fmt::format("needs {} the memory of {}", times, faster);
  return gap.cost == Cost::time ? fmt::format("is {} slower than {}", times, faster)
                                : fmt::format("takes {} as long to prepare as {}", times, faster);
}

std::string gap_title(const Gap& gap, const std::string& slower, const std::string& faster) {
  const bool has_aside = gap.is_growth() && gap.laws[0] && gap.laws[0]->is_exponential;
  return fmt::format("{} {}{} on {}{}", slower, gap_phrase(gap, faster), has_aside ? "," : "", gap.topic,
                     gap.threads > 1 ? fmt::format(", with {} threads", gap.threads) : "");
}

std::string gap_evidence(const Gap& gap) {
  const std::string amounts = fmt::format("{} {} against {}", gap.is_lower_bound ? "was stopped at" : "took",
                                          amount_text(gap.cost, gap.amounts[0]), amount_text(gap.cost, gap.amounts[1]));
  const std::string interval =
      fmt::format("95% interval is {} to {}", ratio_text(gap.ratio.low), ratio_text(gap.ratio.high));
  if (gap.is_growth()) {
    const std::string laws = gap.laws[0] && gap.laws[1] ? fmt::format(" It goes as {}, against {}.",
                                                                      law_text(gap.laws[0]), law_text(gap.laws[1]))
                                                        : "";
    return fmt::format("That is from n = {:.0f} to {:.0f}, where it {}. The {}.{}", gap.span[0], gap.span[1], amounts,
                       interval, laws);
  }
  if (gap.is_lower_bound) return fmt::format("It {}.", amounts);
  return fmt::format("It {}. The ratio's {}{}.", amounts, interval,
                     gap.is_plain() && gap.is_shown == true ? ", and fresh restarts confirmed it" : "");
}

std::string gap_statement(const Gap& gap, const std::string& slower, const std::string& faster) {
  return gap_title(gap, slower, faster) + ". " + gap_evidence(gap);
}

std::string gaps_text(const std::vector<Measurement>& measurements) {
  return render("gaps.txt", gaps_data(measurements));
}

std::string gaps_markdown(const std::vector<Measurement>& measurements) {
  return render("gaps.md", gaps_data(measurements));
}

Json gap_json(const Gap& gap) {
  return {{"workload", gap.topic},       {"threads", gap.threads},
          {"ratio", gap.ratio.estimate}, {"low", gap.ratio.low},
          {"high", gap.ratio.high},      {"cost", name_of(gap.cost)},
          {"growth", gap.is_growth()},   {"lower_bound", gap.is_lower_bound},
          {"amounts", gap.amounts}};
}

Json gaps_json(const std::vector<Measurement>& measurements) {
  Json json{{"gaps", Json::array()}, {"growth", Json::array()}};
  for (const Gap& gap : unusual_gaps_in(measurements)) {
    json["gaps"]
        .emplace_back(gap_json(gap))
        .update({{"subject", gap.slower}, {"baseline", gap.faster}, {"title", gap_title(gap, gap.slower, gap.faster)}});
  }
  for_each_climb(measurements, [&](const Ladder& ladder, std::size_t subject, const std::vector<Ladder::Rung>& rungs) {
    const Measurement& top = *rungs.back().measurement;
    Json& row = json["growth"].emplace_back(
        Json{{"ladder", ladder.name}, {"subject", top.series[subject].subject}, {"threads", top.threads}});
    for (const Cost cost : all_costs) row[std::string(name_of(cost))] = law_json(growth_law(rungs, subject, cost));
  });
  return json;
}

}  // namespace assay
