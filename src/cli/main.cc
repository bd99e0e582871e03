#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>
#include <new>

#include "base/build_info.h"
#include "base/error.h"
#include "base/json.h"
#include "base/lists.h"
#include "base/progress.h"
#include "cli/command.h"
#include "cli/device_option.h"

namespace assay {
namespace {

void add_option(CLI::App& parser, const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    parser.add_flag(option.name, **flag, option.help);
    return;
  }
  CLI::Option* added =
      std::visit([&](auto* target) { return parser.add_option(option.name, *target, option.help); }, option.target);
  const bool positional = !option.name.starts_with("-");
  added->required(option.required || positional);
  if (!std::holds_alternative<std::vector<std::string>*>(option.target)) {
    added->capture_default_str();
  } else if (!positional) {
    added->delimiter(',')->allow_extra_args(false);
  }
}

CLI::App* add_command(CLI::App& app, const Command& command, CommonOptions& common, std::string& device) {
  CLI::App* parent = &app;
  const std::size_t space = command.name.find(' ');
  if (space != std::string::npos) {
    const std::string group = command.name.substr(0, space);
    parent = app.get_subcommand_no_throw(group);
    if (parent == nullptr) parent = app.add_subcommand(group, fmt::format("See 'assay {} --help'", group));
    parent->require_subcommand(1);
  }
  CLI::App* parser = parent->add_subcommand(command.name.substr(space + 1), command.summary);
  parser->footer("Example:\n  " + command.example);
  for (const Option& option : command.options) add_option(*parser, option);
  if (takes_device(command))
    add_option(*parser, {"--device", &device, "Where the subjects run: cpu, cuda or cuda-tf32"});
  for (CLI::App* each : {&app, parser}) {
    if (each->get_option_no_throw("--json") != nullptr) continue;
    each->add_flag("--json", common.json, "Print one JSON object on standard output");
    each->add_option("--record", common.record, "Where runs and findings go")->capture_default_str();
    each->add_option("--seed", common.seed, "The seed of everything drawn at random")->capture_default_str();
  }
  return parser;
}

Exit run(int argc, char** argv) {
  CLI::App app("Says whether a tensor library is right, whether it is fast, and keeps the evidence.", "assay");
  app.set_version_flag("--version", fmt::format("assay {}", version()));
  app.require_subcommand(1);
  CommonOptions common{.arguments = {argv + 1, argv + argc}};

  std::string device = "cpu";

  const std::vector<Command> commands = all_commands();
  std::vector<CLI::App*> parsers;
  std::vector<std::string> names;
  for (const Command& command : commands) {
    parsers.push_back(add_command(app, command, common, device));
    names.push_back(command.name.substr(0, command.name.find(' ')));
  }
  if (argc > 1 && !common.arguments[0].starts_with("-") && std::ranges::count(names, common.arguments[0]) == 0) {
    throw unknown_name("command", common.arguments[0], names);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::passed : Exit::bad_input;
  }
  const auto chosen = std::ranges::find_if(parsers, [](const CLI::App* parser) { return parser->parsed(); });
  const Command& command = commands.at(chosen - parsers.begin());
  place_subjects(command.options, parse_device(device));
  return command.run(common);
}

int complain(const char* message, Exit status) {
  // The message is the last line, also where both streams go to one file.
  std::fflush(stdout);
  clear_progress();
  std::fprintf(stderr, "assay: %s\n", message);
  return static_cast<int>(status);
}

}  // namespace

std::vector<std::function<Command()>>& command_makers() {
  static std::vector<std::function<Command()>> makers;
  return makers;
}

bool takes_device(const Command& command) { return std::ranges::any_of(command.options, &Option::names_subjects); }

std::vector<Command> all_commands() {
  std::vector<Command> commands = mapped(command_makers(), [&](const auto& make) { return make(); });
  std::ranges::sort(commands, {}, &Command::name);
  return commands;
}

Run begin_run(const CommonOptions& common) {
  prepare_record(common.record);
  return {common.arguments, common.seed};
}

void print_json(const Json& object) { fmt::print("{}\n", json_text(object)); }

}  // namespace assay

int main(int argc, char** argv) {
  try {
    return static_cast<int>(assay::run(argc, argv));
  } catch (const assay::InputError& error) {
    return assay::complain(error.what(), assay::Exit::bad_input);
  } catch (const std::bad_alloc&) {
    return assay::complain("out of memory", assay::Exit::could_not_run);
  } catch (const std::exception& error) {
    return assay::complain(error.what(), assay::Exit::could_not_run);
  }
}
