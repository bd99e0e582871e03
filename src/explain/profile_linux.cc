#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <sstream>
#include <utility>

#include "explain/holders.h"
#include "explain/profile.h"
#include "host/commands.h"

namespace assay {
namespace {

constexpr std::size_t functions_listed = 8;
constexpr std::size_t longest_name = 100;

std::string frame_name(std::string symbol, const std::string& file) {
  if (symbol == "[unknown]") {
    // A compiler's code lies in no file, or in one that is named after the process.
    const bool is_file = file.starts_with('/') && !file.starts_with("//") && !file.ends_with(".map");
    return is_file ? "[" + std::filesystem::path(file).filename().string() + "]" : "[no symbol]";
  }
  if (symbol.size() > longest_name) symbol = symbol.substr(0, longest_name) + "…";
  return symbol;
}

// A file of this process, as perf can open it.
std::string path_of(const Descriptor& file) { return fmt::format("/proc/{}/fd/{}", getpid(), file.get()); }

// Samples the worker while `work` is called again and again. Returns why nothing was recorded, or nothing.
std::string record(const Worker& worker, const char* seconds, const std::function<void()>& work,
                   const Descriptor& data) {
  const Descriptor errors = memory_file();
  // Few libraries keep frame pointers.
  Process perf({{"perf", "record", "--event=cpu-clock", "--freq=399", "--call-graph=dwarf,16384", "--no-buildid-cache",
                 "--no-bpf-event", "--output=-", fmt::format("--pid={}", worker.pid()), "--", "sleep", seconds},
                user_environment()},
               {data.get(), errors.get()});
  std::optional<Ending> ending;
  while (!(ending = perf.wait(worker.pid() == 0 ? 1 : 0))) {
    if (worker.pid() != 0) work();
  }
  if (ending->success) return {};
  std::istringstream message(content_of(errors));
  std::string reason = "perf " + ending->description + ":";
  for (std::string word; reason.size() < 2 * longest_name && message >> word;) reason += " " + word;
  return fit_for_record(reason);
}

SampledProfile profile_of(const Worker& worker, const char* seconds, const std::function<void()>& work,
                          Stacks& stacks) {
  if (!find_program("perf", user_environment()))
    return {.problem = "perf is not installed; Debian calls it linux-perf"};
  const Descriptor data = memory_file();
  SampledProfile profile{.problem = record(worker, seconds, work, data)};
  if (!profile.problem.empty()) return profile;
  FrameFiles files;
  stacks = read_stacks(output_of({{"perf", "script", "--input=" + path_of(data), "--fields=ip,sym,dso", "--no-inline"},
                                  user_environment()})
                           .value_or(""),
                       files);
  profile.library_functions = library_functions_in(stacks, files);
  std::map<std::string, double> counts;
  for (const auto& [stack, samples] : stacks) {
    counts[stack.back()] += samples;
    profile.samples += samples;
  }
  if (stacks.empty()) profile.problem = "perf gave no samples";
  for (const auto& [name, count] : counts)
    profile.functions.emplace_back(name, std::round(1000 * count / profile.samples) / 1000);
  std::ranges::stable_sort(profile.functions, std::greater(), [](const auto& each) { return each.second; });
  profile.functions.resize(std::min(counts.size(), functions_listed));
  return profile;
}

}  // namespace

Stacks read_stacks(std::string_view script, FrameFiles& files) {
  static const std::regex address(R"(^\s+[0-9a-f]+ )");
  Stacks stacks;
  std::vector<std::string> stack;
  std::istringstream lines{std::string(script) + "\n\n"};
  for (std::string line; std::getline(lines, line);) {
    std::smatch match;
    const std::size_t file = line.rfind(" (/") != std::string::npos ? line.rfind(" (/") : line.rfind(" (");
    if (file != std::string::npos && std::regex_search(line, match, address) && std::cmp_less(match.length(), file)) {
      const std::string path = line.substr(file + 2, line.size() - file - 3);
      std::string name = frame_name(line.substr(match.length(), file - match.length()), path);
      files.emplace(name, std::filesystem::path(path).filename());
      if (stack.empty() || stack.back() != name) stack.push_back(std::move(name));
    } else if (!stack.empty()) {
      ++stacks[{stack.rbegin(), stack.rend()}];
      stack.clear();
    }
  }
  return stacks;
}

SampledProfile sample_profile(const Case& test, Worker& worker, Stacks& stacks) {
  const Timing loaded = worker.load(0, test);
  const Timing once = loaded.status == Answer::ok ? worker.time(0, 1) : loaded;
  if (once.status != Answer::ok) return {.problem = once.reason};
  const int calls = static_cast<int>(std::clamp(0.05 / once.seconds, 1.0, 1e6));
  SampledProfile profile = profile_of(worker, "1", [&] { worker.time(0, calls); }, stacks);
  worker.unload(0);
  return profile;
}

SampledProfile sample_loading(const Case& test, Worker& worker, Stacks& stacks) {
  return profile_of(worker, "4", [&] { worker.load(0, test); }, stacks);
}

}  // namespace assay
