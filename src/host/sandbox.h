#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "host/process.h"

namespace assay {

// With `environment`, a command has only the variables that it is given, and can still reach all the user's files.
enum class Isolation : std::uint8_t { environment, bubblewrap };

std::string_view name_of(Isolation isolation);

// It is `bubblewrap` where that is on the user's PATH, and the machine lets it make namespaces.
Isolation available_isolation();

// What a confined command sees. All else is read-only, but /tmp, /var/tmp and /run start empty, and the SSH agent's
// socket is gone. The rule for a deeper path wins, and for one path the later list does.
struct Confinement {
  std::vector<std::filesystem::path> hidden;
  std::vector<std::filesystem::path> readable;
  std::vector<std::filesystem::path> writable;
};

// The invocation inside bubblewrap, or as it is where that is not available. It keeps the network.
Invocation confined(Invocation invocation, const Confinement& confinement);

// The folders that the programs on that PATH need, without those where users also keep keys.
std::vector<std::filesystem::path> installations_on(const std::string& path);

}  // namespace assay
