#include "report/render.h"

#include <fmt/format.h>

#include <inja/inja.hpp>
#include <map>

#include "base/installation.h"
#include "report/escape.h"
#include "report/tables.h"

namespace assay {
namespace {

// inja keeps pointers into its objects, so it cannot work on our Json, whose keys lie in a vector.
inja::json escaped(const Json& value, const std::string& extension) {
  if (value.is_binary()) return std::string(value.get_binary().begin(), value.get_binary().end());
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_float()) return value.get<double>();
  if (value.is_number()) return value.get<std::int64_t>();
  if (value.is_string()) {
    const std::string& text = as_text(value);
    if (text.empty()) return nullptr;
    return extension == ".txt" ? text : extension == ".md" ? markdown_text(text) : xml_text(text);
  }
  inja::json result = value.is_object() ? inja::json::object() : inja::json::array();
  for (const auto& item : value.items())
    (value.is_object() ? result[item.key()] : result.emplace_back()) = escaped(item.value(), extension);
  return result;
}

// A template's line has an end of its own.
std::string without_last_newline(std::string text) { return text.erase(text.size() - 1); }

// Reads and renders the files of templates/, with the functions that templates may call.
class Templates {
 public:
  Templates() : environment_(installation().resources / "templates") {
    // inja's own "##" would take Markdown's headings.
    environment_.set_line_statement("%%");
    environment_.add_callback("format", 2, [](const inja::Arguments& given) {
      return fmt::format(fmt::runtime("{:" + given[1]->get<std::string>() + "}"), given[0]->get<double>());
    });
    environment_.add_callback("text_table", 1, [](const inja::Arguments& given) {
      Table table;
      for (const inja::json& cells : *given[0]) {
        Row& row = table.emplace_back();
        for (const inja::json& cell : cells) row.push_back(cell.is_null() ? "" : cell.get<std::string>());
      }
      return without_last_newline(text_table(table));
    });
    for (const auto& [name, file] : {std::pair{"markdown_table", "table.md"}, {"html_table", "site/table.html"}}) {
      environment_.add_callback(name, 1, [this, file](const inja::Arguments& given) {
        return without_last_newline(fill(file, {{"table", *given[0]}}));
      });
    }
  }

  std::string fill(const std::string& name, const inja::json& data) {
    if (!parsed_.contains(name)) parsed_.emplace(name, environment_.parse_template(name));
    return environment_.render(parsed_.at(name), data);
  }

 private:
  inja::Environment environment_;
  std::map<std::string, inja::Template> parsed_;
};

}  // namespace

TemplateData code_block(std::string text) {
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) return "";
  std::ranges::replace(text, '\r', '\n');
  std::string block = "    ";
  for (const char c : text.erase(text.find_last_not_of('\n') + 1)) block += c == '\n' ? "\n    " : std::string(1, c);
  return verbatim(block);
}

std::string render(const std::string& name, const TemplateData& data) {
  static Templates templates;
  return templates.fill(name, escaped(data, std::filesystem::path(name).extension()));
}

}  // namespace assay
