#include "workflow/agent.h"

#include <algorithm>
#include <fstream>

#include "base/files.h"
#include "host/sandbox.h"
#include "host/scratch.h"
#include "workflow/settings.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

// Roughly as a shell splits it, and at = too. Quoted text counts both whole and in parts.
std::vector<std::string> words_of_command(const std::string& command) {
  std::vector<std::string> words(1);
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char c = command[at];
    if (const std::size_t end = command.find(c, at + 1); (c == '\'' || c == '"') && end != std::string::npos)
      words.insert(words.end() - 1, command.substr(at + 1, end - at - 1));
    if (std::string_view(" \t\n;|&<>()='\"").find(c) == std::string_view::npos) {
      words.back() += c == '\\' && at + 1 < command.size() ? command[++at] : c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

// A script or an interpreter needs what lies beside it, unless that is all of the user's home.
std::vector<fs::path> paths_named_by(const std::string& command) {
  std::error_code absent;
  const fs::path home = fs::weakly_canonical(variable("HOME"), absent);
  std::vector<fs::path> paths;
  for (const std::string& word : words_of_command(command)) {
    const fs::file_status status = fs::status(word.starts_with('/') ? word : "", absent);
    const bool is_program =
        fs::is_regular_file(status) && (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
    // Keys lie in hidden folders, and so do some programs.
    if (!is_program &&
        (word.find("/.") != std::string::npos || (!fs::is_regular_file(status) && !fs::is_directory(status))))
      continue;
    for (const fs::path& path : {fs::path(word), fs::canonical(word)}) {
      if (fs::canonical(path) != home) paths.push_back(path);
      if (fs::is_regular_file(path)) std::ranges::move(installations_on(path.parent_path()), std::back_inserter(paths));
    }
  }
  return paths;
}

}  // namespace

bool is_secret(std::string name) {
  constexpr std::array marks{"KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "AUTH"};
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
  return std::ranges::any_of(marks, [&](const char* mark) { return name.find(mark) != std::string::npos; });
}

Authorship::Party Agent::signature() const {
  const std::string first = command.substr(std::min(command.find_first_not_of(" \t\n"), command.size()));
  const std::string program = first.substr(0, first.find_first_of(" \t\n;"));
  const bool is_setting = program.find('=') != std::string::npos;
  return {!party.name.empty() ? party.name
          : is_setting        ? "a command"
                              : fs::path(program).filename().string(),
          party.vendor};
}

std::string Agent::without_secrets(std::string text) const {
  // A shorter value is no key, and would match much else.
  constexpr std::size_t least_length = 8;
  for (const std::string& name : variables) {
    const std::string value = variable(name.c_str());
    if (!is_secret(name) || value.size() < least_length) continue;
    for (std::size_t at = text.find(value); at != std::string::npos; at = text.find(value, at + name.size() + 1))
      text.replace(at, value.size(), "$" + name);
  }
  return text;
}

void read_agent(const Json& document, const std::string& name, const fs::path& folder, Agent& agent) {
  read_section(document, name, {"command", "name", "vendor", "minutes", "variables", "read"}, [&](const Json& table) {
    read_setting(table, "command", agent.command, as_text);
    read_setting(table, "name", agent.party.name, as_text);
    read_setting(table, "vendor", agent.party.vendor, as_text);
    read_minutes(table, "minutes", agent.minutes);
    read_names(table, "variables", agent.variables, [](const std::string& each) {
      if (each == "HOME" || each.starts_with("SSH_")) throw InputError("an agent gets no {} of yours", each);
      return each;
    });
    read_names(table, "read", agent.readable, [&](const std::string& each) {
      fs::path path =
          each.starts_with("~/") ? fs::path(variable("HOME")) / each.substr(2) : fs::absolute(folder / each);
      if (!fs::exists(path)) throw InputError("{} is not there", path.string());
      return path;
    });
  });
}

Visit::Visit(fs::path folder) : folder_(std::move(folder)) {
  for (const char* name : {"tree", "inbox", "outbox", "home", "tmp"}) fs::create_directories(folder_ / name);
}

Visit::~Visit() {
  // What an agent made read-only goes with the whole scratch folder.
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

Finished Visit::run(const Agent& agent, const std::string& packet, Environment more, double seconds,
                    const std::function<void()>& meanwhile) const {
  write_file(inbox() / "packet.md", packet);
  Environment environment = std::move(more);
  Environment users = user_environment();
  environment.insert(
      {{"ASSAY_PACKET", inbox() / "packet.md"}, {"HOME", folder_ / "home"}, {"TMPDIR", folder_ / "tmp"}});
  for (const std::string& name : agent.variables) {
    if (users.contains(name)) environment.emplace(name, users.at(name));
  }
  environment.insert({{"PATH", users.emplace("PATH", "/usr/bin:/bin").first->second}, {"LANG", "C.UTF-8"}});
  Confinement confinement{.hidden = {variable("HOME"), ScratchFolder::parent()},
                          .readable = installations_on(environment["PATH"]),
                          .writable = {tree(), outbox(), folder_ / "home", folder_ / "tmp"}};
  for (const std::vector<fs::path>& paths : {paths_named_by(agent.command), agent.readable, {inbox()}})
    confinement.readable.insert(confinement.readable.end(), paths.begin(), paths.end());
  Finished finished = run_for(confined(shell_command(agent.command, environment, tree()), confinement),
                              std::min(seconds, 60 * agent.minutes), meanwhile);
  for (std::string* text : {&finished.output, &finished.errors}) *text = agent.without_secrets(std::move(*text));
  return finished;
}

std::string message_in(const fs::path& file, std::size_t most_bytes) {
  std::error_code absent;
  if (!fs::is_regular_file(fs::symlink_status(file, absent))) return "";
  std::string text(std::min<std::size_t>(fs::file_size(file), most_bytes), '\0');
  std::ifstream(file, std::ios::binary).read(text.data(), std::ssize(text));
  return text;
}

}  // namespace assay
