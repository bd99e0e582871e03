#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <random>

#include "base/error.h"
#include "base/files.h"
#include "host/scratch.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

// A loss of power leaves folders that no sweeper removed. One that is a minute old has long been locked.
void remove_abandoned(const fs::path& parent) {
  std::error_code ignored;
  for (const fs::directory_entry& each : fs::directory_iterator(parent, ignored)) {
    const int folder = open(each.path().c_str(), O_RDONLY | O_CLOEXEC);
    const bool is_old = each.last_write_time(ignored) < fs::file_time_type::clock::now() - std::chrono::minutes(1);
    if (is_old && each.path().filename().string().starts_with("assay-") && flock(folder, LOCK_EX | LOCK_NB) == 0)
      fs::remove_all(each, ignored);
    close(folder);
  }
}

// After a kill it pauses, since the guards are still ending the processes that write there.
int start_sweeper(const fs::path& folder, const Descriptor& input) {
  std::array<std::string, 5> words{"sh", "-c", R"(read -r _ || sleep 0.2; chmod -R u+rwx "$1"; rm -rf "$1")", "sweeper",
                                   folder};
  const std::array<char*, 6> arguments{words[0].data(), words[1].data(), words[2].data(),
                                       words[3].data(), words[4].data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t sweeper = 0;
  const std::array<char*, 1> no_variables{};
  const int failure = posix_spawn(&sweeper, "/bin/sh", &actions, &attributes, arguments.data(), no_variables.data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (failure != 0) throw RunError("cannot {}: {}", "start a shell", std::generic_category().message(failure));
  return sweeper;
}

}  // namespace

std::optional<Descriptor> try_lock(const fs::path& file) {
  Descriptor held(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666), "write " + file.string());
  return flock(held.get(), LOCK_EX | LOCK_NB) == 0 ? std::optional(std::move(held)) : std::nullopt;
}

fs::path ScratchFolder::parent() { return fs::weakly_canonical(cache_directory() / "scratch"); }

ScratchFolder::ScratchFolder() : path_(parent() / fmt::format("assay-{:x}-{}", std::random_device()(), getpid())) {
  remove_abandoned(parent());
  auto [ours, theirs] = socket_pair();
  sweeper_ = start_sweeper(path_, theirs);
  lifeline_ = std::move(ours);
  fs::create_directories(path_);
  fs::permissions(path_, fs::perms::owner_all);
  lock_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC), "open " + path_.string());
  flock(lock_.get(), LOCK_EX);
}

ScratchFolder::~ScratchFolder() {
  send(lifeline_.get(), "\n", 1, MSG_NOSIGNAL);
  TEMP_FAILURE_RETRY(waitpid(sweeper_, nullptr, 0));
}

}  // namespace assay
