// usage: time_reference CASE STEP_BITS PRECISION SECONDS
// Times one estimate of the case's first check, and prints the seconds and the estimate.
#include <fmt/format.h>

#include <chrono>
#include <string>

#include "base/json.h"
#include "program/case_file.h"
#include "reference/quantity.h"

namespace assay {
namespace {

constexpr int printed_digits = 40;

template <class Work>
double seconds_per_call(double budget, Work work) {
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> spent{};
  int calls = 0;
  for (; spent.count() < budget; spent = std::chrono::steady_clock::now() - start, ++calls) work();
  return spent.count() / calls;
}

Json measure(const Case& test, Level level, double budget) {
  const Check check = test.checks.at(0);
  Problem problem(test);
  const Quantity quantity(problem, check);
  Json values = Json::array();
  for (const WideComplex& value : quantity.estimate(test.inputs, level).values) {
    values.push_back({to_decimal(value.re, printed_digits), to_decimal(value.im, printed_digits)});
  }
  const double seconds = seconds_per_call(budget, [&] { static_cast<void>(quantity.estimate(test.inputs, level)); });
  return {{"seconds", seconds}, {"values", values}};
}

}  // namespace
}  // namespace assay

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words, std::next(words, count));
  const assay::Case test = assay::read_case(std::filesystem::path(arguments.at(1)), 0);
  const assay::Level level{std::stoi(arguments.at(2)), std::stoi(arguments.at(3))};
  fmt::print("{}\n", assay::json_text(assay::measure(test, level, std::stod(arguments.at(4)))));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
