#include "subject/toml.h"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"

namespace assay {
namespace {

std::string inline_text(const Json& value);

std::vector<std::string> assignments(const Json& object) {
  std::vector<std::string> lines;
  for (const auto& item : object.items()) lines.push_back(json_text(item.key()) + " = " + inline_text(item.value()));
  return lines;
}

// TOML writes strings, numbers and booleans as JSON does.
std::string inline_text(const Json& value) {
  if (value.is_object()) return fmt::format("{{{}}}", fmt::join(assignments(value), ", "));
  if (!value.is_array()) return json_text(value);
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(inline_text(item));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace

Json read_toml(const std::filesystem::path& path) {
  const std::string text = read_file(path);
  return within(path.string(), [&] {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) throw InputError("is UTF-16; save it as UTF-8");
    std::ostringstream json;
    try {
      json << toml::json_formatter(toml::parse(text));
    } catch (const toml::parse_error& error) {
      const toml::source_position place = error.source().begin;
      throw InputError("line {}, column {}: {}", place.line, place.column, error.description());
    }
    return parse_json(json.str());
  });
}

Json read_versioned_toml(const std::filesystem::path& path, const std::string& key, int version) {
  Json document = read_toml(path);
  if (!document.contains(key) || !document[key].is_number())
    throw InputError("{}: must start with '{} = {}'", path.string(), key, version);
  if (document[key] != version) {
    throw InputError("{}: is in format {}, and this assay reads format {}", path.string(), json_text(document[key]),
                     version);
  }
  return document;
}

std::string toml_text(const Json& document) { return fmt::format("{}\n", fmt::join(assignments(document), "\n")); }

}  // namespace assay
