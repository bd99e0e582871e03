#include <fmt/format.h>

#include "base/build_info.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"
#include "subject/cargo_manifest.h"
#include "subject/recipes.h"
#include "subject/source_tree.h"
#include "subject/toml.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

// Copies the worker's crate with the entry's dependencies in place of its own, and returns the library's version.
// The copies are new files, so cargo compiles the worker again, whichever version it last built here.
std::string copy_crate(const Entry& entry, const SourceTree& tree, const fs::path& from, const fs::path& to) {
  fs::remove_all(to);
  for (const auto& [name, path] : source_files(from)) write_file(to / name, read_file(path));
  Json manifest = read_toml(from / "Cargo.toml");
  // Without this, cargo looks for a workspace in the folders above the cache.
  manifest.emplace("workspace", Json::object());
  std::string version = entry.version;
  if (entry.source == Source::release) {
    depend_on_release(manifest, entry.library.name, version);
  } else {
    version = depend_on_tree(manifest, entry.library.name, tree.folder);
  }
  write_file(to / "Cargo.toml", toml_text(manifest));
  return version;
}

// The commit that cargo noted when the library's crates were published. Empty where it noted none.
std::string published_commit(const std::string& library, const Invocation& metadata) {
  const std::optional<std::string> text = output_of(metadata);
  const Json listing = parse_json(text.value_or(R"({"packages": []})"));
  for (const Json& package : member(listing, "packages")) {
    const fs::path note = fs::path(as_text(package["manifest_path"])).replace_filename(".cargo_vcs_info.json");
    if (as_text(package["name"]).starts_with(library + "-") && fs::exists(note))
      return as_text(member(member(read_json(note), "git"), "sha1"));
  }
  return "";
}

}  // namespace

Launch install_cargo_worker(const Entry& entry, Installer& installer) {
  const std::string& library = entry.library.name;
  const fs::path crate = fs::path(resource_root()) / "workers" / library;
  const std::string binary = fmt::format("assay-{}-worker", library);
  const bool released = entry.source == Source::release;
  const SourceTree tree = released ? SourceTree{} : source_tree(entry, installer);
  const std::string build_key =
      source_hash(crate) + settings_key(entry) + (released ? entry.version : tree.fingerprint);
  const fs::path folder = keyed_folder("builds", library, build_key);

  installer.provide(folder, [&] {
    const fs::path toolchain = installer.conda_environment("rust", conda_packages(entry));
    // Every version, commit and edit of the worker shares this folder, and so the crates that they have in common.
    const fs::path workspace = keyed_folder(
        "cargo", library, settings_key(entry) + read_file(crate / "Cargo.toml") + read_file(crate / "Cargo.lock"));
    const Descriptor held = installer.lock(workspace);
    Invocation cargo{{"cargo", "build", "--release", "--target-dir", workspace / "target"},
                     environment_of(entry, installer_environment()),
                     workspace / "crate"};
    cargo.environment["ASSAY_TENFERRO_VERSION"] = copy_crate(entry, tree, crate, cargo.directory);
    cargo.environment.erase("ASSAY_TENFERRO_COMMIT");
    if (!tree.commit.empty()) cargo.environment["ASSAY_TENFERRO_COMMIT"] = tree.commit;
    // Any other source starts from the lock file, and moves only what it must.
    if (released && entry.version == entry.library.version) cargo.arguments.emplace_back("--locked");
    installer.run("building its worker with cargo", activated(toolchain, cargo));
    fs::create_directories(folder);
    fs::copy_file(workspace / "target" / "release" / binary, folder / binary);
    fs::copy_file(cargo.directory / "Cargo.lock", folder / "Cargo.lock");
    cargo.arguments = {"cargo", "metadata", "--format-version", "1", "--filter-platform", "host-tuple", "--offline"};
    write_file(folder / "commit", released ? published_commit(library, activated(toolchain, cargo)) : tree.commit);
  });
  return {.invocation = {{folder / binary}, environment_of(entry, bare_environment())},
          .worker_build = content_hash(build_key + read_file(folder / "Cargo.lock")),
          .commit = read_file(folder / "commit"),
          .dirty = tree.dirty};
}

}  // namespace assay
