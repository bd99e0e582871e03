#include "report/escape.h"

#include <cctype>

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

}  // namespace assay
