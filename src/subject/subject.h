#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

enum class Mode : std::uint8_t { eager, compiled, plain };

std::string_view name_of(Mode mode);
Mode parse_mode(std::string_view name);

struct Entry;

// A library at one version, in one mode.
struct Subject {
  // As the user wrote it.
  std::string label;
  std::string name;
  // The release to install. Empty for a commit, a working tree, an interpreter or a command: their workers tell.
  std::string version;
  Mode mode = Mode::eager;
  // Whether the label names the mode.
  bool mode_is_written = false;
  std::vector<Mode> modes;
  std::shared_ptr<const Entry> entry;

  [[nodiscard]] bool is_on_card() const;
  [[nodiscard]] bool offers(Mode other) const;
  // Labelled NAME[@VERSION]:MODE. Throws an InputError for a mode that is not offered.
  [[nodiscard]] Subject with_mode(Mode other) const;
};

// Parses NAME[+DEVICE][@VERSION][:MODE] and installs nothing. Throws an InputError for an unknown subject or mode.
Subject find_subject(std::string_view spec);

// Each built-in entry, then each of the user's.
std::vector<Subject> known_subjects();

}  // namespace assay
