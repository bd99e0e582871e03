#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "subject/device.h"
#include "subject/environment.h"
#include "subject/function_name.h"
#include "subject/patch.h"
#include "subject/subject.h"

namespace assay {

// How to install a library that assay has a worker for.
struct Library {
  enum Worker : std::uint8_t { python, cargo };

  std::string name;
  Worker worker = python;
  // The release that the bare name means.
  std::string version;
  std::vector<Mode> modes;
  // Conda packages of a release, in which "{version}" stands for its version.
  std::vector<std::string> conda;
  // More of them, for particular versions.
  std::map<std::string, std::vector<std::string>> pins;
  // Conda packages that build a commit or a working tree.
  std::vector<std::string> conda_for_source;
  // In place of `conda` on a GPU. Empty for a library that has no GPU backend.
  std::vector<std::string> conda_for_cuda;
  // Packages of PyPI for a release of which conda-forge has no build. Empty where none will do.
  std::vector<std::string> pypi;
};

enum class Source : std::uint8_t { release, git, path, python, command };

std::string_view name_of(Source source);

// A named subject, as docs/subjects.md describes it.
struct Entry {
  std::string name;
  // Unset for a command.
  Library library;
  Source source = Source::release;
  // A release's version, or a git revision.
  std::string version;
  // A git repository, a working tree or an interpreter.
  std::string location;
  std::vector<std::string> command;
  // Of the file that holds the entry.
  std::filesystem::path folder;
  std::vector<Mode> modes;
  // Beyond the library's own.
  std::vector<std::string> conda;
  // Packages of PyPI.
  std::vector<std::string> pip;
  Environment environment;
  std::vector<Patch> patches;
  // A user's function, which runs in place of every program.
  std::optional<FunctionName> kernel;
  Device device = Device::cpu;
};

// Throws an InputError unless `version` can name a release, or a revision where the source is git.
void validate_version(const std::string& version, Source source);

// The built-in entries, then those of $ASSAY_SUBJECTS or ./assay.toml, which replace any of the same name.
std::vector<Entry> read_entries();

}  // namespace assay
