#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/environment.h"
#include "subject/device.h"
#include "subject/function_name.h"
#include "subject/patch.h"
#include "subject/subject.h"

namespace assay {

// How to install a library, and which of assay's workers calls it.
struct Library {
  enum Worker : std::uint8_t { python, cargo, julia };

  std::string name;
  Worker worker = python;
  // The release that the bare name means.
  std::string version;
  std::vector<Mode> modes;
  bool derivatives = false;
  // Where the Python worker has no table for the library, the option that tells it how to call it: --adapter=FILE or
  // --array-api=MODULE. Empty for a built-in library.
  std::string interface;
  // Conda packages of a release, in which "{version}" stands for its version.
  std::vector<std::string> conda;
  // Further conda packages, by the version that needs them.
  std::map<std::string, std::vector<std::string>> pins;
  // Conda packages that build a commit or a working tree.
  std::vector<std::string> conda_for_source;
  // Conda packages that replace `conda` on a GPU. Empty for a library that has no GPU backend.
  std::vector<std::string> conda_for_cuda;
  // PyPI packages for a release that conda-forge has no build of. Empty if there is no such fallback.
  std::vector<std::string> pypi;
  bool advises_compiling = false;
  // The other folders of workers/ that its worker is built from.
  std::vector<std::string> includes;
};

enum class Source : std::uint8_t { release, git, path, python, command };

std::string_view name_of(Source source);

// A built-in subject or one table of assay.toml, after validation: where a library comes from and what it can do.
// Paths are absolute.
struct Entry {
  std::string name;
  // Its name is empty for a command, whose worker alone knows the library.
  Library library;
  Source source = Source::release;
  // A release's version, or a git revision.
  std::string version;
  // A git repository, a working tree or an interpreter.
  std::string location;
  std::vector<std::string> command;
  // The folder of the file that holds the entry. A command runs in it.
  std::filesystem::path folder;
  std::vector<Mode> modes;
  // Whether it may have automatic differentiation. Its worker can still answer `unsupported` for any derivative.
  bool derivatives = true;
  // Conda packages to install besides the library's own.
  std::vector<std::string> conda;
  // Packages of PyPI.
  std::vector<std::string> pip;
  Environment environment;
  std::vector<Patch> patches;
  // The ops for which what the library documents is no excuse.
  std::vector<std::string> disregarded;
  // Cargo features, each to be turned on in every crate of the library that has it.
  std::vector<std::string> features;
  bool has_default_features = true;
  // The BLAS of conda-forge that a cargo worker is linked with, as in "mkl". Empty for none.
  std::string blas;
  // The user's adapter. Empty for any other library.
  std::filesystem::path adapter;
  // A user's function, which runs in place of every program.
  std::optional<FunctionName> kernel;
  Device device = Device::cpu;
};

// Throws an InputError unless `version` can name a release, or a revision where the source is git.
void validate_version(const std::string& version, Source source);

std::vector<Library> built_in_libraries();

// The built-in entries, then those of $ASSAY_SUBJECTS or ./assay.toml, which replace any of the same name.
// Throws an InputError that names the file and the key at fault.
std::vector<Entry> read_entries();

}  // namespace assay
