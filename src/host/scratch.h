#pragma once

#include <filesystem>
#include <optional>

#include "host/process.h"

namespace assay {

// Holds the file's lock until the result is destroyed. Nothing if another process holds it.
std::optional<Descriptor> try_lock(const std::filesystem::path& file);

// A new folder in the cache. It is removed when this is destroyed, or when assay ends in any way.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(ScratchFolder&&) = delete;
  ScratchFolder& operator=(ScratchFolder&&) = delete;
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // The folder that holds them all.
  static std::filesystem::path parent();

 private:
  std::filesystem::path path_;
  Descriptor lock_;
  // A shell removes the folder once this socket has a line or is closed, which the kernel does even after SIGKILL.
  Descriptor lifeline_;
  int sweeper_ = 0;
};

}  // namespace assay
