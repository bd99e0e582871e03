#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "host/commands.h"
#include "record/run_data.h"

// Running a command-line agent without the user's authority.
namespace assay {

struct Agent {
  // For the shell. Empty where there is no such agent.
  std::string command;
  Authorship::Party party;
  double minutes = 60;
  // The names of the user's variables that it gets.
  std::vector<std::string> variables;
  // Further files and folders that it may read.
  std::vector<std::filesystem::path> readable;

  // With a name, which by default is that of its program. The whole command might hold a key.
  [[nodiscard]] Authorship::Party signature() const;
  // The text with a mark in place of each key or token that it was given.
  [[nodiscard]] std::string without_secrets(std::string text) const;
};

// Whether a variable of that name is likely to hold a key.
bool is_secret(std::string name);

// Leaves the agent as it is if the document has no table of that name. Paths start from `folder`.
void read_agent(const Json& document, const std::string& name, const std::filesystem::path& folder, Agent& agent);

// The folders of one run of an agent. They are removed when this is destroyed.
class Visit {
 public:
  explicit Visit(std::filesystem::path folder);
  Visit(Visit&&) = delete;
  Visit& operator=(Visit&&) = delete;
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();

  // It works in the first, reads from the second, and leaves its messages in the third.
  [[nodiscard]] std::filesystem::path tree() const { return folder_ / "tree"; }
  [[nodiscard]] std::filesystem::path inbox() const { return folder_ / "inbox"; }
  [[nodiscard]] std::filesystem::path outbox() const { return folder_ / "outbox"; }

  // Runs the agent with `packet` in the file that $ASSAY_PACKET names, for its own time or `seconds` if that is less.
  Finished run(const Agent& agent, const std::string& packet, Environment more, double seconds,
               const std::function<void()>& meanwhile = {}) const;

 private:
  std::filesystem::path folder_;
};

// The start of a file that an agent wrote. Empty unless it is a regular one, since a link could point at a key.
std::string message_in(const std::filesystem::path& file, std::size_t most_bytes = 1 << 14);

}  // namespace assay
