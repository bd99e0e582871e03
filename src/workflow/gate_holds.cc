#include <algorithm>
#include <cctype>
#include <sstream>
#include <string_view>

#include "base/error.h"
#include "workflow/gate.h"

namespace assay {
namespace {

// Without its HTML tags and ticked boxes, whose letters are no words, and in lower case.
std::string bare(std::string_view line) {
  std::string text;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '<' && line.find('>', at) != std::string_view::npos) {
      at = line.find('>', at);
      continue;
    }
    text += static_cast<char>(std::tolower(static_cast<unsigned char>(line[at])));
    if (text.ends_with("[x]")) text.resize(text.size() - 3);
  }
  return text;
}

// Markdown's lists, boxes, quotations, headings, cells and emphasis are all written without letters.
bool is_hold(std::string_view line) {
  constexpr std::string_view word = "hold";
  const std::string text = bare(line);
  const std::size_t first = text.find_first_of("abcdefghijklmnopqrstuvwxyz");
  if (first == std::string::npos || text.compare(first, word.size(), word) != 0) return false;
  const std::size_t next = text.find_first_not_of("*_~` \t\u00A0", first + word.size());
  return next != std::string::npos && text[next] == ':';
}

}  // namespace

std::vector<GateItem> holds_in(const std::string& description) {
  if (description.find('\0') != std::string::npos) throw InputError("is not UTF-8; save it as that");
  std::vector<GateItem> items;
  std::string text = "\n" + description.substr(description.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  std::ranges::replace(text, '\r', '\n');
  // A template may explain holds in a comment. A marker within a line may be quoted, and hides nothing.
  for (std::size_t at = text.find("\n<!--"); text.find("-->", at) != std::string::npos; at = text.find("\n<!--", at))
    text.erase(at + 1, text.find("-->", at) + 2 - at);
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (is_hold(line)) items.push_back({"hold", fmt::format("hold {}", items.size() + 1), GateItem::blocked, line});
  }
  return items;
}

}  // namespace assay
