#include <fmt/ranges.h>

#include <map>
#include <memory>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "cli/command.h"

namespace assay {
namespace {

// By the command typed so far, which may be none or a group such as "oracle".
std::map<std::string, std::set<std::string>> next_words() {
  std::map<std::string, std::set<std::string>> words{{"", {"--help", "--version"}}};
  for (const Command& command : all_commands()) {
    const std::size_t space = command.name.find(' ');
    words[""].insert(command.name.substr(0, space));
    if (space != std::string::npos) words[command.name.substr(0, space)].insert(command.name.substr(space + 1));
    words[command.name] = {"--help", "--json", "--record", "--seed"};
    if (takes_device(command)) words[command.name].insert("--device");
    for (const Option& option : command.options) {
      if (option.name.starts_with("--")) words[command.name].insert(option.name.substr(0, option.name.find(',')));
    }
  }
  return words;
}

// Where nothing is offered, the shell completes a file's name.
std::string bash_script() {
  std::string cases;
  // A group's commands have to come before the group.
  for (const auto words = next_words(); const auto& [typed, next] : std::views::reverse(words)) {
    cases += fmt::format("    '{}'*) words='{}' ;;\n", typed.empty() ? "" : typed + " ", fmt::join(next, " "));
  }
  return fmt::format(R"sh(_assay() {{
  local words typed="${{COMP_WORDS[*]:1:$((COMP_CWORD - 1))}} " current=${{COMP_WORDS[COMP_CWORD]}}
  case $typed in
{}  esac
  [[ $current == -* ]] || words=$(printf '%s\n' $(echo "$words") | grep -v '^-')
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _assay assay
)sh",
                     cases);
}

Exit run_completion(const std::string& shell, const CommonOptions& common) {
  if (shell != "bash" && shell != "zsh") throw unknown_name("shell", shell, {"bash", "zsh"});
  const std::string script = (shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "") + bash_script();
  if (common.json) {
    print_json({{"script", script}});
  } else {
    fmt::print("{}", script);
  }
  return Exit::passed;
}

Command completion_command() {
  auto shell = std::make_shared<std::string>();
  return {.name = "completion",
          .summary = "Print a script that lets a shell complete assay's commands and options",
          .example = "source <(assay completion bash)",
          .options = {{"shell", shell.get(), "bash or zsh"}},
          .run = [shell](const CommonOptions& common) { return run_completion(*shell, common); }};
}

const Registration registration(completion_command);

}  // namespace
}  // namespace assay
