#include "subject/entry.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.h"
#include "base/installation.h"
#include "base/json.h"
#include "base/lists.h"
#include "base/toml.h"
#include "ops/op.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

using Texts = std::vector<std::string>;

constexpr int format_version = 1;
// In the order of `Source`.
constexpr std::array source_keys{"version", "git", "path", "python", "command"};

// A word starts with a letter or a digit, so that no tool takes it for an option.
bool is_word(std::string_view text, std::string_view punctuation) {
  const auto allowed = [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.find(c) != std::string_view::npos;
  };
  return !text.empty() && std::isalnum(static_cast<unsigned char>(text[0])) != 0 && std::ranges::all_of(text, allowed);
}

std::string read_filled_text(const Json& value) {
  if (as_text(value).empty()) throw InputError("is empty");
  return as_text(value);
}

Texts read_texts(const Json& list) {
  Texts texts;
  for (const Json& item : as_array(list)) texts.push_back(as_text(item));
  if (texts.empty()) throw InputError("is empty");
  return texts;
}

Texts read_packages(const Json& list) {
  Texts packages = read_texts(list);
  for (const std::string& each : packages) {
    if (!is_word(each, "._-=<>!~*,|+{} ")) throw InputError("'{}' is not a package of conda-forge", each);
  }
  return packages;
}

Texts read_requirements(const Json& list) {
  Texts packages = read_texts(list);
  for (const std::string& each : packages) {
    if (!is_word(each, "._-=<>!~*,[] ")) throw InputError("'{}' is not a package of PyPI", each);
  }
  return packages;
}

std::string read_word(const Json& value) {
  if (!is_word(as_text(value), "_-")) throw InputError("'{}' is not one word", as_text(value));
  return as_text(value);
}

Texts read_words(const Json& list) { return mapped(as_array(list), read_word); }

std::map<std::string, Texts> read_pins(const Json& table) {
  std::map<std::string, Texts> pins;
  for (const auto& item : as_object(table).items()) pins[item.key()] = read_optional(table, item.key(), read_packages);
  return pins;
}

std::vector<Mode> read_modes(const Json& list) {
  std::vector<Mode> modes;
  for (const std::string& name : read_texts(list)) {
    add_once(modes, parse_mode(name));
    if (modes.back() == Mode::best) throw InputError("every subject has 'best', which is one of its other modes");
  }
  return modes;
}

Environment read_environment(const Json& table) {
  Environment environment;
  for (const auto& item : as_object(table).items()) {
    if (!is_word("x" + item.key(), "_")) throw InputError("'{}' cannot name a variable", item.key());
    environment[item.key()] = read_optional(table, item.key(), as_text);
  }
  return environment;
}

Library::Worker read_worker(const Json& value) {
  return parse_enum<Library::Worker>("worker", as_text(value), std::array{"python", "cargo", "julia"});
}

Library read_library(const std::string& name, const Json& table) {
  allow_only_keys(table, {"worker", "version", "modes", "derivatives", "conda", "pins", "conda_for_source",
                          "conda_for_cuda", "pypi", "advises_compiling", "includes"});
  return {.name = name,
          .worker = read_optional(table, "worker", read_worker),
          .version = read_optional(table, "version", as_text),
          .modes = read_optional(table, "modes", read_modes),
          .derivatives = read_optional(table, "derivatives", as_flag),
          .conda = read_optional(table, "conda", read_packages),
          .pins = read_optional(table, "pins", read_pins),
          .conda_for_source = read_optional(table, "conda_for_source", read_packages),
          .conda_for_cuda = read_optional(table, "conda_for_cuda", read_packages),
          .pypi = read_optional(table, "pypi", read_requirements),
          .advises_compiling = read_optional(table, "advises_compiling", as_flag),
          .includes = read_optional(table, "includes", read_words)};
}

Source source_of(const Json& table) {
  Texts present;
  Source source = Source::release;
  for (std::size_t i = 0; i < source_keys.size(); ++i) {
    if (!table.contains(source_keys[i])) continue;
    present.emplace_back(source_keys[i]);
    source = static_cast<Source>(i);
  }
  if (present.size() > 1) throw InputError("has '{}'; keep one of them", fmt::join(present, "' and '"));
  if (table.contains("rev") != (source == Source::git)) throw InputError("'git' and 'rev' go together");
  for (const char* key : {"conda", "pip", "patches"}) {
    if (table.contains(key) && source >= Source::python)
      throw InputError("'{}' does not go with '{}', for which assay installs nothing", key, present[0]);
  }
  for (const char* key : {"library", "adapter", "array_api"}) {
    if (table.contains(key) && source == Source::command) throw InputError("'{}' does not go with 'command'", key);
  }
  return source;
}

const Library& library_of(const std::string& subject, const Json& table, const std::vector<Library>& libraries) {
  const std::string name = table.contains("library") ? read_optional(table, "library", as_text) : subject;
  Texts known;
  for (const Library& library : libraries) {
    if (library.name == name) return library;
    known.push_back(library.name);
  }
  if (table.contains("library")) throw unknown_name("library", name, known);
  throw InputError("needs 'command', or 'library' set to one of {}, or else 'adapter' or 'array_api'",
                   fmt::join(known, ", "));
}

// Paths start from the file's folder. A URL, or an interpreter's bare name, stays as it is.
std::string resolve(const std::string& location, Source source, const fs::path& folder) {
  if (location.starts_with("~/")) return variable("HOME") + location.substr(1);
  if (source == Source::git && location.find(':') != std::string::npos && !location.starts_with('-')) return location;
  if (source == Source::python && location.find('/') == std::string::npos) return location;
  return (folder / location).string();
}

bool has_version_placeholder(const Texts& packages) {
  return std::ranges::any_of(packages,
                             [](const std::string& each) { return each.find("{version}") != std::string::npos; });
}

// The library of an entry with an adapter or an Array API module. Its environment has only what the worker needs.
Library own_library(const Entry& entry, const Json& table, const std::vector<Library>& built_in) {
  const std::string module = read_optional(table, "array_api", read_filled_text);
  const bool is_adapted = !entry.adapter.empty();
  if (is_adapted && !module.empty()) throw InputError("has 'adapter' and 'array_api'; keep one of them");
  if (is_adapted && entry.adapter.extension() != ".py") throw InputError("adapter: must be a .py file");
  if (!is_adapted && !is_word(module, "._")) throw InputError("array_api: '{}' cannot name a Python module", module);
  if (entry.source == Source::release && table.contains("version") != has_version_placeholder(entry.conda))
    throw InputError("'version' and a package of 'conda' with {{version}} go together");
  // Findings belong to the library's name, and a run of the built-in subject must not close those of another mapping.
  const auto is_taken = [&](const std::string& name) { return std::ranges::count(built_in, name, &Library::name) > 0; };
  const std::string name = table.contains("library")        ? read_optional(table, "library", as_text)
                           : is_adapted || is_taken(module) ? entry.name
                                                            : module;
  if (is_taken(name)) throw InputError("'{}' is a built-in library; give this one another name in 'library'", name);
  if (!is_word(name, "._-")) throw InputError("library: '{}' cannot name a library", name);
  const Texts packages{"numpy", "pip", "python>=3.11,<3.15"};
  return {.name = name,
          .modes = is_adapted ? std::vector{Mode::eager, Mode::compiled} : std::vector{Mode::eager},
          .derivatives = is_adapted,
          .interface = is_adapted ? "--adapter=" + entry.adapter.string() : "--array-api=" + module,
          .conda = packages,
          .conda_for_source = packages};
}

void read_cargo_keys(const Json& table, Entry& entry) {
  for (const char* key : {"features", "default_features", "blas"}) {
    if (table.contains(key) && entry.library.worker != Library::cargo)
      throw InputError("'{}' goes with a library that cargo builds", key);
  }
  entry.features = read_optional(table, "features", read_words);
  entry.has_default_features = !table.contains("default_features") || read_optional(table, "default_features", as_flag);
  entry.blas = read_optional(table, "blas", read_word);
  if (!entry.blas.empty() && entry.features.empty())
    throw InputError("'blas' needs the 'features' with which the library calls one");
}

Entry read_entry(const std::string& name, const Json& table, const std::vector<Library>& libraries,
                 const fs::path& folder) {
  if (!is_word(name, "._-")) throw InputError("a name is a letter or digit, then letters, digits, '.', '_' and '-'");
  allow_only_keys(
      table, {"library", "version", "git", "rev", "path", "python", "command", "modes", "conda", "pip", "env",
              "patches", "adapter", "array_api", "derivatives", "features", "default_features", "blas", "disregard"});
  Entry entry{.name = name,
              .source = source_of(table),
              .command = read_optional(table, "command", read_texts),
              .folder = folder,
              .modes = read_optional(table, "modes", read_modes),
              .derivatives = !table.contains("derivatives") || read_optional(table, "derivatives", as_flag),
              .conda = read_optional(table, "conda", read_packages),
              .pip = read_optional(table, "pip", read_requirements),
              .environment = read_optional(table, "env", read_environment),
              .disregarded = read_optional(table, "disregard", read_texts)};
  for (std::string& op : entry.disregarded) op = within("disregard", [&] { return op_named(op).name; });
  const bool is_own = table.contains("adapter") || table.contains("array_api");
  if (entry.modes.empty() && (is_own || entry.source == Source::command)) entry.modes = {Mode::eager};
  if (entry.source == Source::command) {
    read_cargo_keys(table, entry);
    return entry;
  }

  if (table.contains("adapter"))
    entry.adapter = resolve(read_optional(table, "adapter", read_filled_text), Source::path, folder);
  entry.library = is_own ? own_library(entry, table, libraries) : library_of(name, table, libraries);
  read_cargo_keys(table, entry);
  if (entry.library.worker == Library::julia && (entry.source != Source::release || table.contains("patches")))
    throw InputError("{} comes only as a release, without patches", entry.library.name);
  if (table.contains("derivatives") && entry.derivatives && !entry.library.derivatives)
    throw InputError("derivatives: {} has none without an adapter", entry.library.name);
  entry.derivatives &= entry.library.derivatives;
  for (const std::string& file : read_optional(table, "patches", read_texts))
    entry.patches.push_back({resolve(file, Source::path, folder)});
  if (entry.modes.empty()) entry.modes = entry.library.modes;
  for (const Mode mode : entry.modes) {
    if (std::ranges::count(entry.library.modes, mode) == 0) {
      throw InputError("modes: {} has no {} mode", entry.library.name, name_of(mode));
    }
  }
  if (entry.source == Source::python && entry.library.worker != Library::python) {
    throw InputError("python: {} is not a Python library", entry.library.name);
  }
  if (!entry.pip.empty() && entry.library.worker != Library::python) {
    throw InputError("pip: {} is not a Python library", entry.library.name);
  }
  if (entry.source != Source::release) {
    const std::string location = read_optional(table, source_keys.at(static_cast<int>(entry.source)), read_filled_text);
    entry.location = resolve(location, entry.source, folder);
  }
  entry.version = read_optional(table, entry.source == Source::git ? "rev" : "version", [&](const Json& value) {
    validate_version(as_text(value), entry.source);
    return as_text(value);
  });
  if (entry.source == Source::release && entry.version.empty()) entry.version = entry.library.version;
  return entry;
}

fs::path built_in_file() { return installation().resources / "workers" / "subjects.toml"; }

// Calls `visit` with the name and table of everything under `section`.
template <class Visit>
void for_each_table(const fs::path& path, const std::string& section, Visit visit) {
  const Json document = read_versioned_toml(path, "assay_subjects", format_version);
  within(path.string(), [&] {
    if (path != built_in_file()) allow_only_keys(document, {"assay_subjects", section});
    const Json tables = read_optional(document, section, as_object);
    for (const auto& item : tables.items()) {
      within(section + "." + item.key(), [&] { visit(item.key(), as_object(item.value())); });
    }
  });
}

}  // namespace

std::string_view name_of(Source source) {
  return source == Source::release ? "release" : source_keys.at(static_cast<int>(source));
}

void validate_version(const std::string& version, Source source) {
  if (source == Source::git && !is_word(version, "._+-/")) throw InputError("'{}' is not a git revision", version);
  if (source != Source::git && (!is_word(version, "._+-") || std::isdigit(version[0]) == 0)) {
    throw InputError("'{}' is not a version, such as 2.10.0", version);
  }
}

std::vector<Library> built_in_libraries() {
  std::vector<Library> libraries;
  for_each_table(built_in_file(), "libraries",
                 [&](const std::string& name, const Json& table) { libraries.push_back(read_library(name, table)); });
  return libraries;
}

std::vector<Entry> read_entries() {
  const std::vector<Library> libraries = built_in_libraries();
  std::vector<Entry> entries = mapped(libraries, [&](const Library& each) {
    return read_entry(each.name, Json::object(), libraries, built_in_file().parent_path());
  });
  const auto add_subjects = [&](const fs::path& path) {
    for_each_table(path, "subjects", [&](const std::string& name, const Json& table) {
      std::erase_if(entries, [&](const Entry& each) { return each.name == name; });
      entries.push_back(read_entry(name, table, libraries, fs::absolute(path).parent_path()));
    });
  };
  add_subjects(built_in_file());
  const std::string chosen = variable("ASSAY_SUBJECTS");
  if (!chosen.empty() || fs::exists("assay.toml")) add_subjects(chosen.empty() ? "assay.toml" : chosen);
  return entries;
}

}  // namespace assay
