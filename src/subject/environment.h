#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

using Environment = std::map<std::string, std::string>;

// Empty where it is not set.
std::string variable(const char* name);

// Our environment, less what `dev` added to it. For the user's own interpreters and commands.
Environment user_environment();
// The user's, for its proxies and certificates, less what would change the thing that is built.
Environment installer_environment();
// Only what locates the user, so that a stray XLA_FLAGS or LD_PRELOAD cannot change a result unrecorded.
Environment bare_environment();

// As a shell would in `directory`, with the PATH of `environment`.
std::optional<std::filesystem::path> find_program(const std::string& name, const Environment& environment,
                                                  const std::filesystem::path& directory = {});

// The text without terminal escapes, and with words in place of this machine's folders, so that a record can hold it.
std::string fit_for_record(std::string_view text);

// The last `count` lines that are not blank, each cut to a readable length.
std::string last_lines(std::string_view text, int count);

}  // namespace assay
