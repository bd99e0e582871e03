#include "report/escape.h"

#include <algorithm>
#include <cctype>

#include "base/json.h"

namespace assay {
namespace {

bool is_markup(std::string_view text, std::size_t at) {
  const auto is_alphanumeric = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  const char c = text[at];
  // Inside a word it is only an underscore, and names stay searchable.
  if (c == '_') return !is_alphanumeric(at - 1) || !is_alphanumeric(at + 1);
  // These can open a list or a rule.
  if (c == '-' || c == '+')
    return at == text.find_first_not_of(' ') && at + 1 < text.size() && !is_alphanumeric(at + 1);
  if (c == '.' || c == ')') return at == text.find_first_not_of(" 0123456789") && text.substr(at + 1).starts_with(' ');
  return std::string_view("\\`*[]|#~$").find(c) != std::string_view::npos;
}

}  // namespace

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '<' || c == '>' || c == '&') {
      escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    if (is_markup(text, at)) escaped += '\\';
    escaped += std::iscntrl(static_cast<unsigned char>(c)) != 0 ? ' ' : c;
  }
  return escaped;
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("@%+=:,./_-").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (word.starts_with("~/")) return "~/" + (word.size() > 2 ? shell_word(word.substr(2)) : "");
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) {
    if (c == '\n') {
      quoted += R"('$'\n'')";
    } else {
      quoted += c == '\'' ? R"('\'')" : std::string(1, c);
    }
  }
  return quoted + "'";
}

std::string xml_text(std::string_view text) {
  // The way through JSON replaces bytes that are not UTF-8.
  const std::string valid = parse_json(json_text(text));
  std::string escaped;
  for (std::size_t at = 0; at < valid.size(); ++at) {
    const char c = valid[at];
    const std::string_view rest = std::string_view(valid).substr(at);
    const bool is_noncharacter = rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF");
    if (std::string_view("<>&\"'\n\r\t").find(c) != std::string_view::npos) {
      escaped += "&#" + std::to_string(c) + ";";
    } else if (is_noncharacter || std::iscntrl(static_cast<unsigned char>(c)) != 0) {
      escaped += "\uFFFD";
      at += is_noncharacter ? 2 : 0;
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace assay
