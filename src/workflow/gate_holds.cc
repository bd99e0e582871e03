#include <algorithm>
#include <regex>
#include <sstream>

#include "base/error.h"
#include "workflow/gate.h"

namespace assay {

std::vector<GateItem> holds_in(const std::string& description) {
  if (description.find('\0') != std::string::npos) throw InputError("is not UTF-8; save it as that");
  // It may be a list's item, a quotation or emphasised.
  static const std::regex hold("^(?:\xEF\xBB\xBF)?[-+*_>#` \t]{0,80}hold[*_`]{0,3}:", std::regex::icase);
  std::vector<GateItem> items;
  std::string text = description;
  // A template may explain holds in a comment.
  for (std::size_t at = text.find("<!--"); text.find("-->", at) != std::string::npos; at = text.find("<!--", at))
    text.erase(at, text.find("-->", at) + 3 - at);
  std::ranges::replace(text, '\r', '\n');
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (std::regex_search(line, hold, std::regex_constants::match_continuous))
      items.push_back({"hold", fmt::format("hold {}", items.size() + 1), GateItem::blocked, line});
  }
  return items;
}

}  // namespace assay
