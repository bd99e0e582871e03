#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

// `best` is for timing alone. It stands for the fastest of the others on each workload, and no worker is in it.
enum class Mode : std::uint8_t { eager, compiled, plain, best };

std::string_view name_of(Mode mode);
Mode parse_mode(std::string_view name);

struct Entry;

// A library at one version, in one mode.
struct Subject {
  // NAME[+DEVICE][@VERSION][:MODE], as the user wrote it.
  std::string label;
  std::string name;
  // The release to install. Empty for a commit, a working tree, an interpreter or a command, whose version
  // is known only from the worker's greeting.
  std::string version;
  Mode mode = Mode::eager;
  // Whether the label names the mode.
  bool mode_is_written = false;
  std::vector<Mode> modes;
  std::shared_ptr<const Entry> entry;

  [[nodiscard]] bool is_on_card() const;
  [[nodiscard]] bool is_kernel() const;
  // torch.compile and jax.jit take up to seconds for each program.
  [[nodiscard]] bool compiles_slowly() const;
  [[nodiscard]] bool offers(Mode other) const;
  // False where the subject is declared to have no automatic differentiation, in this mode or at all.
  [[nodiscard]] bool has_derivatives() const;
  // A copy in another mode, which its label names. Throws an InputError for a mode that is not offered.
  [[nodiscard]] Subject with_mode(Mode other) const;
};

// Parses NAME[+DEVICE][@VERSION][:MODE] and installs nothing. Throws an InputError for an unknown subject or mode.
Subject find_subject(std::string_view spec);

// A subject for each built-in entry, then for each of the user's.
std::vector<Subject> known_subjects();

// False for a library whose makers advise compiling, so that its eager times are no measure of it.
bool is_meant_to_run_eagerly(const std::string& library);

}  // namespace assay
