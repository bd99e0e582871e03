#include "subject/installer.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/progress.h"
#include "base/stopwatch.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr int progress_milliseconds = 20'000;
constexpr int log_lines_shown = 15;
constexpr const char* complete_mark = ".assay-complete";

// What the file holds from `start` on, or the last `limit` bytes of that.
std::string read_end(const Descriptor& file, off_t start, off_t limit) {
  const off_t end = lseek(file.get(), 0, SEEK_END);
  start = std::max(start, end - limit);
  std::string text(end - start, '\0');
  text.resize(std::max<ssize_t>(0, pread(file.get(), text.data(), text.size(), start)));
  return text;
}

Descriptor open_for_appending(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) throw RunError("cannot create {}: {}", path.parent_path().string(), error.message());
  const std::string action = "write " + path.string();
  return {open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666), action};
}

fs::path conda_client(const Environment& environment) {
  const std::vector<std::string> names{variable("MAMBA_EXE"), "micromamba", "mamba", variable("CONDA_EXE"), "conda"};
  for (const std::string& name : names) {
    if (const auto found = find_program(name, environment)) return *found;
  }
  throw RunError("it needs a conda client on PATH: micromamba, mamba or conda");
}

}  // namespace

fs::path keyed_folder(const std::string& kind, const std::string& name, const std::string& content) {
  return cache_directory() / kind / fmt::format("{}-{}", name, content_hash(content).substr(0, 16));
}

Descriptor Installer::lock(const fs::path& folder) const {
  if (!may_install_) throw NotInstalled();
  Descriptor file = open_for_appending(folder.string() + ".lock");
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  say("waiting for another installation to finish");
  while (flock(file.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw RunError("cannot lock {}: {}", folder.string(), std::generic_category().message(errno));
  }
  return file;
}

void Installer::provide(const fs::path& folder, const std::function<void()>& fill) const {
  const fs::path mark = folder / complete_mark;
  if (fs::exists(mark)) return;
  const Descriptor held = lock(folder);
  if (fs::exists(mark)) return;
  fs::remove_all(folder);
  fill();
  write_file(mark, "");
}

bool Installer::is_complete(const fs::path& folder) { return fs::exists(folder / complete_mark); }

void Installer::withdraw(const fs::path& folder) const {
  const Descriptor held = lock(folder);
  fs::remove(folder / complete_mark);
  fs::remove_all(folder);
}

void Installer::run(const std::string& doing, const Invocation& invocation) {
  if (!may_install_) throw NotInstalled();
  open_log();
  if (std::exchange(last_step_, doing) != doing) say(doing);
  dprintf(log_.get(), "\n# %s\n", doing.c_str());
  const off_t start = lseek(log_.get(), 0, SEEK_END);
  const auto log_end = [&](int lines) { return last_lines(read_end(log_, start, 16384), lines); };

  const Stopwatch clock;
  Process process(invocation, {log_.get(), log_.get()});
  std::optional<Ending> ending = process.wait(progress_milliseconds);
  while (!ending) {
    const auto seconds = static_cast<int>(clock.seconds());
    tell("  {}:{:02}  {:.100}\n", seconds / 60, seconds % 60, log_end(1));
    ending = process.wait(progress_milliseconds);
  }
  if (!ending->success) {
    throw RunError("{} failed: it {}. The log, {}, ends:\n{}", doing, ending->description, log_path_.string(),
                   log_end(log_lines_shown));
  }
}

fs::path Installer::conda_environment(const std::string& name, const std::vector<std::string>& packages) {
  const std::string listed = fmt::format("{}", fmt::join(packages, " "));
  fs::path prefix = keyed_folder("environments", name, listed);
  provide(prefix, [&] {
    Invocation create{.environment = installer_environment()};
    create.arguments = {conda_client(create.environment),
                        "create",
                        "--yes",
                        "--prefix",
                        prefix,
                        "--override-channels",
                        "--channel",
                        "conda-forge"};
    create.arguments.insert(create.arguments.end(), packages.begin(), packages.end());
    run("creating a conda environment with " + listed, create);
  });
  return prefix;
}

void Installer::say(const std::string& message) const { tell("Installing {}: {}\n", title_, message); }

void Installer::open_log() {
  if (!log_path_.empty()) return;
  std::string name = title_;
  std::ranges::replace(name, '/', '-');
  log_path_ = cache_directory() / "logs" / fmt::format("{}-{}-{}.log", name, std::time(nullptr), getpid());
  log_ = open_for_appending(log_path_);
  say("the log is " + log_path_.string());
}

}  // namespace assay
