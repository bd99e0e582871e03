#include "workflow/imports.h"

#include <algorithm>
#include <array>
#include <sstream>
#include <vector>

#include "base/files.h"

namespace assay {
namespace {

bool is_word_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

// Whether the word stands alone in the text, with `sequel` straight after it.
bool has_word(const std::string& text, const std::string& word, std::string_view sequel = "") {
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_character(text[at - 1])) && !is_word_character(text[end]) &&
        std::string_view(text).substr(end).starts_with(sequel))
      return true;
  }
  return false;
}

bool is_import(const std::string& line) {
  constexpr std::array starts{"use ", "pub use ", "pub(crate) use ", "extern crate ", "using ", "from ", "#[path"};
  constexpr std::array words{"import", "import_module", "__import__", "include", "require"};
  return std::ranges::any_of(starts, [&](const char* start) { return line.starts_with(start); }) ||
         std::ranges::any_of(words, [&](const char* word) { return has_word(line, word); });
}

// Without indentation and comments. An import goes on while it has a bracket open.
std::vector<std::string> statements_of(const std::string& file, const std::string& text) {
  const std::string extension = extension_of(file);
  const bool has_hash_comments = std::ranges::count(std::array{".py", ".pyi", ".jl", ".toml"}, extension) > 0;
  std::vector<std::string> statements;
  std::istringstream lines(text);
  bool goes_on = false;
  for (std::string line; std::getline(lines, line);) {
    line = line.substr(0, line.find(has_hash_comments ? "#" : "//"));
    line.erase(line.find_last_not_of(" \t\r") + 1).erase(0, line.find_first_not_of(" \t\xEF\xBB\xBF"));
    std::string& statement = goes_on ? statements.back() += " " + line : statements.emplace_back(line);
    const auto count = [&](char c) { return std::ranges::count(statement, c); };
    goes_on = is_import(statement) && (count('(') + count('{') > count(')') + count('}') || line.ends_with('\\'));
  }
  return statements;
}

std::string with_underscores(std::string text) {
  std::ranges::replace(text, '-', '_');
  return text;
}

}  // namespace

std::set<std::string> uses_of(const std::string& name, const std::string& file, const std::string& text) {
  const std::string extension = extension_of(file);
  if (std::ranges::count(std::array{".md", ".rst", ".txt"}, extension) > 0) return {};
  const std::string word = with_underscores(name);
  std::set<std::string> uses;
  for (const std::string& statement : statements_of(file, text)) {
    const std::string plain = with_underscores(statement);
    if (has_word(plain, word, "::") || ((extension == ".toml" || is_import(plain)) && has_word(plain, word)))
      uses.insert(statement);
  }
  return uses;
}

}  // namespace assay
