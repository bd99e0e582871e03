#include <fmt/ranges.h>

#include <cctype>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/installation.h"
#include "base/json.h"
#include "base/toml.h"
#include "host/commands.h"
#include "subject/cargo_manifest.h"
#include "subject/recipes.h"
#include "subject/source_tree.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr const char* cargo_settings = ".cargo/config.toml";

// Empty where the crate has none. The file is hidden, and so is not among its `source_files`.
std::string cargo_settings_of(const fs::path& crate) {
  return fs::exists(crate / cargo_settings) ? read_file(crate / cargo_settings) : "";
}

// Copies the worker's crate with the entry's dependencies in place of its own, and returns the library's version.
// The copies are new files, so cargo compiles the worker again, whichever version it last built here.
std::string copy_crate(const Entry& entry, const SourceTree& tree, const fs::path& from, const fs::path& to) {
  fs::remove_all(to);
  for (const auto& [name, path] : source_files(from)) write_file(to / name, read_file(path));
  if (const std::string text = cargo_settings_of(from); !text.empty()) write_file(to / cargo_settings, text);
  Json manifest = read_toml(from / "Cargo.toml");
  // Without this, cargo looks for a workspace in the folders above the cache.
  manifest.emplace("workspace", Json::object());
  std::string version = entry.version;
  if (entry.source == Source::release) {
    depend_on_release(manifest, entry.library.name, version);
  } else {
    version = depend_on_tree(manifest, entry.library.name, tree.folder);
  }
  if (!entry.has_default_features) drop_default_features(manifest, entry.library.name);
  write_file(to / "Cargo.toml", toml_text(manifest));
  return version;
}

// Cargo's metadata of each crate that the worker depends on. Cargo fetches what is missing.
Json packages_of(const fs::path& toolchain, Invocation cargo) {
  cargo.arguments = {"cargo", "metadata", "--format-version", "1", "--filter-platform", "host-tuple"};
  return member(parse_json(output_of(activated(toolchain, cargo)).value_or(R"({"packages": []})")), "packages");
}

// By name.
std::map<std::string, fs::path> crate_folders(const fs::path& toolchain, const Invocation& cargo) {
  std::map<std::string, fs::path> folders;
  for (const Json& package : packages_of(toolchain, cargo))
    folders[package["name"]] = fs::path(as_text(package["manifest_path"])).parent_path();
  return folders;
}

// The commit that cargo noted when the library's crates were published. Empty where it noted none.
std::string published_commit(const std::string& library, const std::map<std::string, fs::path>& crates) {
  for (const auto& [name, folder] : crates) {
    const fs::path note = folder / ".cargo_vcs_info.json";
    if ((name == library || name.starts_with(library + "-")) && fs::exists(note))
      return as_text(member(member(read_json(note), "git"), "sha1"));
  }
  return "";
}

// Has the worker use patched copies of the released crates that the patches name.
void patch_crates(const Entry& entry, const std::map<std::string, fs::path>& crates, const fs::path& worker,
                  Installer& installer) {
  const fs::path copies =
      keyed_folder("checkouts", entry.library.name + "-patched", entry.version + patches_key(entry.patches));
  std::set<std::string> names;
  for (const fs::path& file : patched_files(entry.patches)) names.insert(*file.begin());
  installer.provide(copies, [&] {
    fs::create_directories(copies);
    for (const std::string& name : names) {
      if (!crates.contains(name))
        throw RunError("a patch's paths must start with a crate that the worker uses, and '{}' is none", name);
      fs::copy(crates.at(name), copies / name, fs::copy_options::recursive);
    }
    apply_patches(entry.patches, copies);
  });
  Json manifest = read_toml(worker / "Cargo.toml");
  for (const std::string& name : names) manifest["patch"]["crates-io"][name]["path"] = (copies / name).string();
  write_file(worker / "Cargo.toml", toml_text(manifest));
}

// conda-forge gives every BLAS the same names to link with, whichever library stands behind them.
fs::path blas_prefix(const Entry& entry, Installer& installer) {
  return installer.conda_environment("blas", {"libblas=*=*_" + entry.blas, "libcblas", "liblapack"});
}

// As in "mkl 2026.1.0". conda keeps a file NAME-VERSION-BUILD.json for each package.
std::string blas_title(const std::string& name, const fs::path& prefix) {
  for (const fs::path& file : fs::directory_iterator(prefix / "conda-meta")) {
    const std::string stem = file.stem().string();
    const std::string versioned = stem.substr(0, stem.rfind('-'));
    const std::string package = versioned.substr(0, versioned.rfind('-'));
    if (package == name || package == "lib" + name) return name + " " + versioned.substr(package.size() + 1);
  }
  return name;
}

// Only the worker's own crate gets these flags, so two subjects that differ in their BLAS share all other crates.
void link_with_blas(const fs::path& prefix, const std::string& binary, std::vector<std::string>& arguments) {
  const std::string libraries = prefix / "lib";
  arguments.at(1) = "rustc";
  arguments.insert(arguments.end(), {"--bin", binary, "--", "-Clink-arg=-Wl,-rpath," + libraries});
  for (const char* name : {"libcblas.so.3", "liblapack.so.3", "libblas.so.3"})
    arguments.push_back(fmt::format("-Clink-arg={}/{}", libraries, name));
}

// The name of a variable through which the worker's source learns about its library.
std::string build_variable(std::string library, const char* what) {
  for (char& letter : library) letter = static_cast<char>(std::toupper(letter));
  return fmt::format("ASSAY_{}_{}", library, what);
}

// Every version, commit and edit of the worker shares this folder, and so the crates that they have in common.
fs::path workspace_of(const Entry& entry, const fs::path& crate) {
  return keyed_folder("cargo", entry.library.name,
                      settings_key(entry) + read_file(crate / "Cargo.toml") + read_file(crate / "Cargo.lock"));
}

// The address of a crate's repository up to its owner. Empty where it names none.
std::string owner_of(const Json& package) {
  const std::string address = read_optional(package, "repository", as_text);
  const std::size_t host_end = address.find('/', std::string_view("https://").size());
  return host_end == std::string::npos ? "" : address.substr(0, address.find('/', host_end + 1));
}

// What goes into a build besides the crate, the settings and the library's source.
std::string extras_key(const Entry& entry) {
  std::string key =
      fmt::format("{}{}{}", fmt::join(entry.features, ","), entry.has_default_features ? "" : " alone ", entry.blas);
  for (const std::string& folder : entry.library.includes)
    key += source_hash(installation().resources / "workers" / folder);
  return key;
}

}  // namespace

// A fault of a library may lie in any crate of its makers.
void copy_released_crates(const Entry& entry, const fs::path& to, Installer& installer) {
  const std::string& library = entry.library.name;
  const fs::path crate = installation().resources / "workers" / library;
  const fs::path toolchain = installer.conda_environment("rust", conda_packages(entry));
  const fs::path workspace = workspace_of(entry, crate);
  const Descriptor held = installer.lock(workspace);
  copy_crate(entry, {}, crate, workspace / "crate");
  const Json packages =
      packages_of(toolchain, {{}, environment_of(entry, installer_environment()), workspace / "crate"});
  const auto is_its_own = [&](const Json& package) {
    return (as_text(package["name"]) + "-").starts_with(library + "-");
  };
  const auto own = std::ranges::find_if(packages, is_its_own);
  if (own == packages.end()) throw RunError("cargo cannot fetch the crates of {}", library);
  fs::create_directories(to);
  for (const Json& package : packages) {
    const fs::path copy = to / as_text(package["name"]);
    if ((is_its_own(package) || (!owner_of(*own).empty() && owner_of(package) == owner_of(*own))) && !fs::exists(copy))
      fs::copy(fs::path(as_text(package["manifest_path"])).parent_path(), copy, fs::copy_options::recursive);
  }
}

Launch install_cargo_worker(const Entry& entry, Installer& installer) {
  const std::string& library = entry.library.name;
  const fs::path crate = installation().resources / "workers" / library;
  const std::string binary = fmt::format("assay-{}-worker", library);
  const bool released = entry.source == Source::release;
  const SourceTree tree = released ? SourceTree{} : source_tree(entry, installer);
  const fs::path blas = entry.blas.empty() ? fs::path() : blas_prefix(entry, installer);
  const std::string build_key = source_hash(crate) + cargo_settings_of(crate) + settings_key(entry) +
                                extras_key(entry) +
                                (released ? entry.version + patches_key(entry.patches) : tree.fingerprint);
  const fs::path folder = keyed_folder("builds", library, build_key);

  installer.provide(folder, [&] {
    const fs::path toolchain = installer.conda_environment("rust", conda_packages(entry));
    const fs::path workspace = workspace_of(entry, crate);
    const Descriptor held = installer.lock(workspace);
    Invocation cargo{{"cargo", "build", "--release", "--target-dir", workspace / "target"},
                     environment_of(entry, installer_environment()),
                     workspace / "crate"};
    cargo.environment["ASSAY_WORKERS"] = crate.parent_path();
    cargo.environment[build_variable(library, "VERSION")] = copy_crate(entry, tree, crate, cargo.directory);
    cargo.environment.erase(build_variable(library, "COMMIT"));
    if (!tree.commit.empty()) cargo.environment[build_variable(library, "COMMIT")] = tree.commit;
    if (released && !entry.patches.empty()) {
      installer.run(
          "fetching its crates",
          activated(toolchain, {{"cargo", "fetch", "--target", "host-tuple"}, cargo.environment, cargo.directory}));
      patch_crates(entry, crate_folders(toolchain, cargo), cargo.directory, installer);
    }
    // Any other source starts from the lock file, and moves only what it must.
    const bool has_own_features = !entry.features.empty() || !entry.has_default_features;
    if (released && entry.patches.empty() && entry.version == entry.library.version && !has_own_features)
      cargo.arguments.emplace_back("--locked");
    if (!entry.features.empty()) {
      cargo.arguments.push_back(features_option(read_toml(cargo.directory / "Cargo.toml"), library,
                                                packages_of(toolchain, cargo), entry.features));
    }
    if (entry.device != Device::cpu) cargo.arguments.emplace_back("--features=cuda");
    if (!blas.empty()) link_with_blas(blas, binary, cargo.arguments);
    installer.run("building its worker with cargo", activated(toolchain, cargo));
    fs::create_directories(folder);
    fs::copy_file(workspace / "target" / "release" / binary, folder / binary);
    fs::copy_file(cargo.directory / "Cargo.lock", folder / "Cargo.lock");
    write_file(folder / "commit", released ? published_commit(library, crate_folders(toolchain, cargo)) : tree.commit);
  });
  Environment base = bare_environment();
  if (entry.device != Device::cpu) {
    const fs::path prefix = installer.conda_environment("rust", conda_packages(entry));
    const std::string others = variable("LD_LIBRARY_PATH");
    base["LD_LIBRARY_PATH"] = (prefix / "lib").string() + (others.empty() ? "" : ":" + others);
  }
  Launch launch{.invocation = {{folder / binary}, environment_of(entry, base)},
                .worker_build = content_hash(build_key + read_file(folder / "Cargo.lock")),
                .commit = read_file(folder / "commit"),
                .dirty = tree.dirty};
  if (blas.empty()) return launch;
  launch.blas = blas_title(entry.blas, blas);
  launch.thread_variables = {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"};
  return launch;
}

}  // namespace assay
