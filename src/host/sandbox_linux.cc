#include <map>
#include <sstream>

#include "host/commands.h"
#include "host/sandbox.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

enum class Access : std::uint8_t { hidden, readable, writable };

// A path sorts before all that lies below it, which is the order in which they must be mounted.
using Mounts = std::map<fs::path, Access>;

std::vector<std::string> bare_sandbox(const fs::path& program) {
  return {program,
          "--die-with-parent",
          "--unshare-user-try",
          "--unshare-pid",
          "--unshare-ipc",
          "--cap-drop",
          "ALL",
          "--ro-bind",
          "/",
          "/",
          "--dev",
          "/dev",
          "--proc",
          "/proc"};
}

// Empty where there is none that works.
const fs::path& bubblewrap_program() {
  static const fs::path program = [] {
    const std::optional<fs::path> found = find_program("bwrap", user_environment());
    if (!found) return fs::path();
    Invocation trial{bare_sandbox(*found)};
    trial.arguments.insert(trial.arguments.end(), {"/bin/sh", "-c", ":"});
    return output_of(trial) ? *found : fs::path();
  }();
  return program;
}

// A script in a folder of /tmp usually comes with other files of that folder.
fs::path widened(const fs::path& path) {
  const fs::path within = path.lexically_relative("/tmp");
  return *within.begin() == ".." ? path : "/tmp" / *within.begin();
}

Mounts mounts_of(const Confinement& confinement) {
  Mounts mounts;
  const auto add = [&](const fs::path& path, Access access) {
    std::error_code absent;
    const fs::path real = fs::canonical(path, absent);
    if (absent || real == "/" || (real == "/tmp" && access != Access::hidden)) return;
    if (access == Access::readable) mounts.emplace(widened(real), access);
    mounts[real] = access;
  };
  for (const std::string& path : std::vector<std::string>{"/tmp", "/var/tmp", "/run", variable("SSH_AUTH_SOCK")})
    add(path, Access::hidden);
  for (const fs::path& path : confinement.hidden) add(path, Access::hidden);
  // It is often a link into /run.
  add("/etc/resolv.conf", Access::readable);
  for (const fs::path& path : confinement.readable) add(path, Access::readable);
  for (const fs::path& path : confinement.writable) add(path, Access::writable);
  return mounts;
}

}  // namespace

std::string_view name_of(Isolation isolation) {
  return isolation == Isolation::bubblewrap ? "bubblewrap" : "environment";
}

Isolation available_isolation() {
  return bubblewrap_program().empty() ? Isolation::environment : Isolation::bubblewrap;
}

Invocation confined(Invocation invocation, const Confinement& confinement) {
  if (bubblewrap_program().empty()) return invocation;
  std::vector<std::string> words = bare_sandbox(bubblewrap_program());
  for (const fs::path& device : fs::directory_iterator("/dev")) {
    if (device.filename().string().starts_with("nvidia")) words.insert(words.end(), {"--dev-bind", device, device});
  }
  for (const auto& [path, access] : mounts_of(confinement)) {
    if (access != Access::hidden) {
      words.insert(words.end(), {access == Access::writable ? "--bind" : "--ro-bind", path, path});
    } else if (fs::is_directory(path)) {
      words.insert(words.end(), {"--tmpfs", path});
    } else {
      words.insert(words.end(), {"--dev-bind", "/dev/null", path});
    }
  }
  words.insert(words.end(), {"--chdir", fs::absolute(invocation.directory / "."), "--"});
  invocation.arguments.insert(invocation.arguments.begin(), words.begin(), words.end());
  return invocation;
}

std::vector<fs::path> installations_on(const std::string& path) {
  std::error_code ignored;
  const fs::path home = fs::weakly_canonical(variable("HOME"), ignored);
  std::vector<fs::path> folders;
  std::istringstream entries(path);
  for (std::string entry; std::getline(entries, entry, ':');) {
    const fs::path folder = fs::canonical(entry, ignored);
    if (!entry.starts_with('/') || folder.empty() || folder == home) continue;
    const fs::path prefix = folder.parent_path();
    const bool holds_keys = prefix == home || prefix == home / ".local" || prefix == home / ".cargo";
    const bool is_installed = folder.filename() == "bin" || folder.filename() == "shims";
    folders.push_back(is_installed && !holds_keys ? prefix : folder);
  }
  return folders;
}

}  // namespace assay
