#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "base/json_fwd.h"

namespace assay {

enum class Exit : std::uint8_t { passed = 0, failed = 1, bad_input = 2, could_not_run = 3 };

// What every command takes.
struct CommonOptions {
  bool json = false;
  std::filesystem::path record = "assay-record";
  std::uint64_t seed = 0;
  // The command line after the program's name.
  std::vector<std::string> arguments;
};

// Commands declare their options as data, so that the slow-compiling parser is included once.
struct Option {
  // "--name", or a bare name for a required positional. A list is written with commas.
  std::string name;
  std::variant<bool*, int*, double*, std::string*, std::vector<std::string>*> target;
  std::string help;
  bool required = false;
  // Whether `--device` applies to its values.
  bool names_subjects = false;
};

inline Option of_subjects(Option option) {
  option.names_subjects = true;
  return option;
}

struct Command {
  // Two words make a subcommand.
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> options;
  std::function<Exit(const CommonOptions&)> run;
};

// Each command's file defines one of these at namespace scope.
struct Registration {
  explicit Registration(Command (*make)()) noexcept;
};

bool takes_device(const Command& command);

// Sorted by name.
std::vector<Command> all_commands();

// Prints the one object of `--json`.
void print_json(const Json& object);

}  // namespace assay
