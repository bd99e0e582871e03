#include "report/flame_graph.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "report/escape.h"

namespace assay {
namespace {

constexpr double width = 1200;
constexpr int row_height = 16;
constexpr double character_width = 6.7;
constexpr double least_share = 0.01;

struct Frame {
  std::string name;
  std::size_t depth = 0;
  // In samples.
  int start = 0;
  int end = 0;
};

// The stacks are sorted, so those that share a prefix are neighbours.
std::vector<Frame> frames_of(const Stacks& stacks) {
  std::vector<Frame> frames;
  std::vector<std::size_t> open;
  int start = 0;
  for (const auto& [stack, samples] : stacks) {
    std::size_t shared = 0;
    while (shared < std::min(open.size(), stack.size()) && frames[open[shared]].name == stack[shared]) ++shared;
    open.resize(shared);
    for (std::size_t depth = shared; depth < stack.size(); ++depth) {
      open.push_back(frames.size());
      frames.push_back({stack[depth], depth, start});
    }
    start += samples;
    for (const std::size_t each : open) frames[each].end = start;
  }
  return frames;
}

}  // namespace

std::string flame_graph(const std::string& title, const Stacks& stacks) {
  std::vector<Frame> frames = frames_of(stacks);
  const double samples = frames.back().end;
  std::erase_if(frames, [&](const Frame& frame) { return frame.end - frame.start < least_share * samples; });
  std::size_t rows = 0;
  for (const Frame& frame : frames) rows = std::max(rows, frame.depth + 1);
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" font-family="monospace" font-size="11">)"
      R"(<rect width="{0}" height="{1}" fill="white"/><text x="4" y="16" font-size="14">{2}: {3} samples</text>)",
      width, (rows + 2) * row_height, xml_text(title), samples);
  for (const Frame& frame : frames) {
    const double share = (frame.end - frame.start) / samples;
    const auto fitting = static_cast<std::size_t>((share * width - 4) / character_width);
    svg +=
        fmt::format(R"svg(<g transform="translate({:.1f} {})"><title>{} ({:.1f}%)</title>)svg"
                    R"svg(<rect width="{:.1f}" height="15" fill="hsl({} 85% 68%)"/><text x="2" y="11">{}</text></g>)svg"
                    "\n",
                    frame.start / samples * width, (rows + 1 - frame.depth) * row_height, xml_text(frame.name),
                    100 * share, share * width - 0.5, derive_seed(0, frame.name) % 50,
                    fitting < 3 ? "" : xml_text(frame.name.substr(0, fitting)));
  }
  return svg + "</svg>\n";
}

}  // namespace assay
