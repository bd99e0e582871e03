#include "subject/launch.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>
#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "host/card.h"
#include "subject/recipes.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

std::string_view package_name(std::string_view package) { return package.substr(0, package.find_first_of("=<>!~ ")); }

Launch command_launch(const Entry& entry) {
  Launch launch{{entry.command, environment_of(entry, user_environment()), entry.folder}};
  // The build's hash covers the command, and the content of each file that it names, such as a script or a binary.
  std::string parts = settings_key(entry);
  for (const std::string& word : entry.command) {
    std::error_code ignored;
    const bool is_file = fs::is_regular_file(entry.folder / word, ignored);
    parts += content_hash(is_file ? read_file(entry.folder / word) : word);
  }
  launch.worker_build = content_hash(parts);
  return launch;
}

// The worker must see the card and the driver that assay sees.
void use_card(Device device, Invocation& invocation) {
  invocation.arguments.insert(invocation.arguments.end(), {"--device", std::string(name_of(device))});
  const Environment ours = user_environment();
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "LD_LIBRARY_PATH"}) {
    if (ours.contains(name)) invocation.environment.emplace(name, ours.at(name));
  }
}

Launch prepare(const Subject& subject, bool may_install) {
  const Entry& entry = *subject.entry;
  const std::string title = entry.version.empty() ? entry.name : entry.name + "@" + entry.version;
  Installer installer(title, may_install);
  try {
    if (entry.source == Source::command) return command_launch(entry);
    if (entry.library.worker == Library::cargo) return install_cargo_worker(entry, installer);
    if (entry.library.worker == Library::julia) return install_julia_worker(entry, installer);
    return install_python_worker(entry, installer);
  } catch (const std::runtime_error& error) {
    throw RunError("cannot install {}: {}", title, error.what());
  }
}

}  // namespace

std::vector<std::string> conda_packages(const Entry& entry) {
  const Library& library = entry.library;
  std::vector<std::string> packages = entry.source == Source::release ? library.conda : library.conda_for_source;
  const auto add = [&](const std::vector<std::string>& more) {
    for (const std::string& package : more) {
      std::erase_if(packages, [&](const std::string& each) { return package_name(each) == package_name(package); });
      packages.push_back(package);
    }
  };
  if (entry.source == Source::release && library.pins.contains(entry.version)) add(library.pins.at(entry.version));
  add(entry.conda);
  constexpr std::string_view placeholder = "{version}";
  for (std::string& package : packages) {
    const std::size_t at = package.find(placeholder);
    if (at != std::string::npos) package.replace(at, placeholder.size(), entry.version);
  }
  std::ranges::sort(packages);
  return packages;
}

Environment environment_of(const Entry& entry, Environment base) {
  for (const auto& [name, value] : entry.environment) base[name] = value;
  return base;
}

std::string settings_key(const Entry& entry) {
  return fmt::format("{} {}{}", conda_packages(entry), entry.environment, fmt::join(entry.pip, " "));
}

Launch install(const Subject& subject) {
  struct Memo {
    std::mutex mutex;
    std::optional<Launch> launch;
  };
  static std::mutex memos_mutex;
  static std::map<std::string, Memo> memos;

  const Entry& entry = *subject.entry;
  const std::string key =
      fmt::format("{} {} {}", std::vector{entry.name, entry.version, entry.location, entry.folder.string()},
                  entry.command, settings_key(entry) + patches_key(entry.patches));
  std::unique_lock finding(memos_mutex);
  Memo& memo = memos[key];
  finding.unlock();
  const std::scoped_lock installing(memo.mutex);
  if (memo.launch) return *memo.launch;

  // Fails now if there is no card, before gigabytes are downloaded for it.
  if (entry.device != Device::cpu) find_card();
  Launch launch = prepare(subject, true);
  if (entry.device != Device::cpu) use_card(entry.device, launch.invocation);
  const fs::path compile_cache = keyed_folder("compiled", entry.name, launch.worker_build);
  launch.timed_compile_cache = compile_cache / "timed";
  fs::create_directories(launch.timed_compile_cache);
  launch.invocation.environment.emplace("ASSAY_COMPILE_CACHE", compile_cache);
  return memo.launch.emplace(std::move(launch));
}

bool is_installed(const Subject& subject) {
  try {
    prepare(subject, false);
    return true;
  } catch (const NotInstalled&) {
    return false;
  }
}

}  // namespace assay
