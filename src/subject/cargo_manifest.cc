#include "subject/cargo_manifest.h"

#include <fmt/ranges.h>

#include <map>

#include "base/error.h"
#include "base/installation.h"
#include "base/json.h"
#include "base/toml.h"
#include "subject/source_tree.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

using Pointer = Json::json_pointer;

// Calls `change` with the name and the table of each dependency on the library.
template <class Change>
void for_each_dependency(Json& manifest, const std::string& library, Change change) {
  for (const char* section : {"dependencies", "dev-dependencies", "build-dependencies"}) {
    if (!manifest.contains(section)) continue;
    for (const auto& item : manifest[section].items()) {
      Json& dependency = item.value();
      const std::string crate = dependency.is_object() ? dependency.value("package", item.key()) : item.key();
      if (crate != library && !crate.starts_with(library + "-")) continue;
      if (!dependency.is_object()) dependency = Json::object();
      change(crate, dependency);
    }
  }
}

// The manifest of each package, the one nearest the top where a fixture repeats a name.
std::map<std::string, fs::path> packages_in(const fs::path& tree) {
  const auto depth = [](const fs::path& path) { return std::distance(path.begin(), path.end()); };
  std::map<std::string, fs::path> packages;
  for (const auto& [name, path] : source_files(tree)) {
    if (path.filename() != "Cargo.toml") continue;
    try {
      fs::path& known = packages[read_toml(path).value(Pointer("/package/name"), "")];
      if (known.empty() || depth(path) < depth(known)) known = path;
    } catch (const InputError&) {
      // A template or a test's fixture need not parse.
      continue;
    }
  }
  return packages;
}

}  // namespace

void depend_on_release(Json& manifest, const std::string& library, const std::string& version) {
  for_each_dependency(manifest, library,
                      [&](const std::string&, Json& dependency) { dependency["version"] = "=" + version; });
}

std::string depend_on_tree(Json& manifest, const std::string& library, const fs::path& tree) {
  const Json root = read_toml(tree / "Cargo.toml");
  const auto packages = packages_in(tree);
  std::string version;
  for_each_dependency(manifest, library, [&](const std::string& crate, Json& dependency) {
    if (!packages.contains(crate) && dependency.value("optional", false)) return;
    if (!packages.contains(crate)) throw RunError("{} has no crate named {}", tree.string(), crate);
    dependency.erase("version");
    dependency["path"] = packages.at(crate).parent_path().string();
    const Json own = read_toml(packages.at(crate)).value(Pointer("/package/version"), Json());
    version = own.is_string() ? as_text(own) : root.value(Pointer("/workspace/package/version"), "unknown");
  });

  // Cargo heeds only the patches of the top manifest, which is now the worker's.
  if (!root.contains("patch")) return version;
  manifest["patch"] = root["patch"];
  for (Json& registry : manifest["patch"]) {
    for (Json& patch : registry) {
      if (patch.contains("path")) patch["path"] = (tree / as_text(patch["path"])).string();
    }
  }
  return version;
}

void drop_default_features(Json& manifest, const std::string& library) {
  for_each_dependency(manifest, library,
                      [](const std::string&, Json& dependency) { dependency["default-features"] = false; });
}

std::string features_option(Json manifest, const std::string& library, const Json& packages,
                            const std::vector<std::string>& features) {
  std::vector<std::string> named;
  for (const std::string& feature : features) {
    const std::size_t before = named.size();
    for_each_dependency(manifest, library, [&](const std::string& crate, const Json& dependency) {
      const auto has_it = [&](const Json& package) {
        return package["name"] == crate && member(package, "features").contains(feature);
      };
      if (!dependency.value("optional", false) && std::ranges::any_of(packages, has_it))
        named.push_back(fmt::format("{}/{}", crate, feature));
    });
    if (named.size() == before) throw RunError("no crate of {} has the feature '{}'", library, feature);
  }
  return fmt::format("--features={}", fmt::join(named, ","));
}

std::string reproducer_manifest(const std::string& source, const std::string& version) {
  Json dependencies = read_toml(installation().resources / "workers/tenferro/Cargo.toml")["dependencies"];
  Json kept{{"num-complex", "0.4"}};
  for (const auto& [name, wanted] : dependencies.items()) {
    if (!name.starts_with("tenferro-")) continue;
    (wanted.is_string() ? wanted : wanted["version"]) = "=" + version;
    kept[name] = wanted;
  }
  return toml_text({{"package", {{"name", "reproducer"}, {"version", "0.0.0"}, {"edition", "2024"}}},
                    {"bin", Json::array({{{"name", "reproducer"}, {"path", source}}})},
                    {"dependencies", kept},
                    {"workspace", Json::object()}});
}

}  // namespace assay
