#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/installation.h"
#include "host/commands.h"
#include "subject/recipes.h"
#include "subject/source_tree.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

fs::path pip_folder(const Entry& entry, const SourceTree& tree) {
  return keyed_folder("builds", entry.library.name, tree.fingerprint + settings_key(entry));
}

// A virtual environment on top of the conda one, so that each state of the source has its own.
fs::path install_with_pip(const Entry& entry, const SourceTree& tree, const fs::path& prefix, Installer& installer) {
  const fs::path folder = pip_folder(entry, tree);
  fs::path python = folder / "bin" / "python";
  installer.provide(folder, [&] {
    const auto run = [&](const std::vector<std::string>& arguments) {
      installer.run(entry.source == Source::release ? "adding packages with pip" : "building it with pip",
                    activated(prefix, {arguments, environment_of(entry, installer_environment())}));
    };
    run({prefix / "bin" / "python", "-m", "venv", "--system-site-packages", "--without-pip", folder});
    std::vector<std::string> command{python, "-I", "-m", "pip", "install", "--verbose"};
    command.insert(command.end(), entry.pip.begin(), entry.pip.end());
    if (entry.source == Source::release) return run(command);
    // pip builds inside the tree, which other entries may share.
    const Descriptor held = installer.lock(keyed_folder("builds", "tree", tree.folder));
    command.push_back(tree.folder);
    run(command);
  });
  return python;
}

fs::path package_folder(const std::string& name, Invocation python) {
  python.arguments.insert(
      python.arguments.end(),
      {"-I", "-c", "import importlib.util as u, sys; print(u.find_spec(sys.argv[1]).origin)", name});
  const std::optional<std::string> origin = output_of(python);
  if (!origin) throw RunError("its environment has no package {}", name);
  return fs::path(*origin).parent_path();
}

// A folder with a patched copy of the installed package, to go before it on the path.
fs::path patched_package(const Entry& entry, const Invocation& python, Installer& installer) {
  const std::string& name = entry.library.name;
  fs::path folder =
      keyed_folder("builds", name + "-patched", entry.location + settings_key(entry) + patches_key(entry.patches));
  installer.provide(folder, [&] {
    // Links avoid copying a large library. Only a file that is patched needs a real copy.
    const fs::path package = package_folder(name, python);
    for (const fs::directory_entry& each : fs::recursive_directory_iterator(package)) {
      if (each.is_directory()) continue;
      const fs::path link = folder / name / each.path().lexically_relative(package);
      fs::create_directories(link.parent_path());
      fs::create_symlink(each.path(), link);
    }
    for (const fs::path& file : patched_files(entry.patches)) {
      if (fs::is_symlink(folder / file)) write_file(folder / file, read_file(folder / file));
    }
    apply_patches(entry.patches, folder);
  });
  return folder;
}

Entry from_pypi(Entry entry) {
  entry.library.conda = entry.library.conda_for_source;
  for (const std::string& package : entry.library.pypi) entry.pip.push_back(package + "==" + entry.version);
  return entry;
}

Launch install_as_it_stands(const Entry& entry, Installer& installer) {
  const fs::path worker = installation().resources / "workers" / "python";
  const auto invocation = [&](const std::string& python, Environment base) {
    Environment environment = environment_of(entry, std::move(base));
    std::string& path = environment["PYTHONPATH"];
    path = path.empty() ? worker.string() : worker.string() + ":" + path;
    // Inside a checkout of the library, its folder must not hide the installed one.
    environment["PYTHONSAFEPATH"] = "1";
    Invocation started{{python, "-m", "assay_worker", entry.library.name}, environment};
    if (!entry.library.interface.empty()) started.arguments.push_back(entry.library.interface);
    return started;
  };
  // The adapter is read first, so that a wrong path shows before anything is installed.
  const std::string build =
      source_hash(worker) + settings_key(entry) + (entry.adapter.empty() ? "" : read_file(entry.adapter));
  if (entry.source == Source::python) {
    Environment own = user_environment();
    if (!entry.patches.empty())
      own["PYTHONPATH"].insert(0, patched_package(entry, {{entry.location}, own}, installer).string() + ":");
    if (own.contains("PYTHONPATH") && own["PYTHONPATH"].ends_with(':')) own["PYTHONPATH"].pop_back();
    return {invocation(entry.location, own), content_hash(build + patches_key(entry.patches))};
  }

  const SourceTree tree = entry.source == Source::release ? SourceTree{} : source_tree(entry, installer);
  const fs::path prefix = installer.conda_environment(entry.library.name, conda_packages(entry));
  const fs::path python = entry.source == Source::release && entry.pip.empty()
                              ? prefix / "bin" / "python"
                              : install_with_pip(entry, tree, prefix, installer);
  Environment base = bare_environment();
  if (entry.source == Source::release && !entry.patches.empty())
    base["PYTHONPATH"] = patched_package(entry, {{python}, base}, installer);
  return {.invocation = activated(prefix, invocation(python, base)),
          .worker_build = content_hash(build + tree.fingerprint + patches_key(entry.patches)),
          .commit = tree.commit,
          .dirty = tree.dirty};
}

}  // namespace

void copy_installed_package(const Entry& entry, const fs::path& to, Installer& installer) {
  constexpr std::uintmax_t most_source_bytes = 4 << 20;
  const std::string& name = entry.library.name;
  Invocation python = install_python_worker(entry, installer).invocation;
  python.arguments.erase(std::ranges::find(python.arguments, "-m"), python.arguments.end());
  for (const auto& [within, file] : source_files(package_folder(name, python))) {
    if (within.find(".so") != std::string::npos || fs::file_size(file) > most_source_bytes) continue;
    write_file(to / name / within, read_file(file));
  }
}

Launch install_python_worker(const Entry& entry, Installer& installer) {
  const Library& library = entry.library;
  const bool has_choice = entry.source == Source::release && entry.device == Device::cpu && !library.pypi.empty() &&
                          entry.version != library.version;
  if (!has_choice) return install_as_it_stands(entry, installer);
  const Entry wheel = from_pypi(entry);
  if (Installer::is_complete(pip_folder(wheel, {}))) return install_as_it_stands(wheel, installer);
  try {
    installer.conda_environment(library.name, conda_packages(entry));
  } catch (const RunError&) {
    installer.say("conda-forge gave no build of it for the CPU, so it comes from PyPI");
    return install_as_it_stands(wheel, installer);
  }
  return install_as_it_stands(entry, installer);
}

}  // namespace assay
