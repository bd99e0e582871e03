#include <algorithm>
#include <regex>
#include <sstream>

#include "base/error.h"
#include "workflow/gate.h"

namespace assay {

std::vector<GateItem> holds_in(const std::string& description) {
  if (description.find('\0') != std::string::npos) throw InputError("is not UTF-8; save it as that");
  // It may be a list's item, a quotation or emphasised.
  static const std::regex hold("^[-+*_>#` \t]{0,80}hold[*_`]{0,3}:", std::regex::icase);
  std::vector<GateItem> items;
  std::string text = "\n" + description.substr(description.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  std::ranges::replace(text, '\r', '\n');
  // A template may explain holds in a comment. A marker within a line may be quoted, and hides nothing.
  for (std::size_t at = text.find("\n<!--"); text.find("-->", at) != std::string::npos; at = text.find("\n<!--", at))
    text.erase(at + 1, text.find("-->", at) + 2 - at);
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (std::regex_search(line, hold, std::regex_constants::match_continuous))
      items.push_back({"hold", fmt::format("hold {}", items.size() + 1), GateItem::blocked, line});
  }
  return items;
}

}  // namespace assay
