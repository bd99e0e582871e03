#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "subject/installer.h"

namespace assay {

// A unified diff, as `git diff` writes it. The file is read at each use, and an InputError names one that cannot be.
struct Patch {
  std::filesystem::path file;

  [[nodiscard]] std::string hash() const;
};

// Changes whenever one of them does. Empty for none.
std::string patches_key(const std::vector<Patch>& patches);

// Relative to the folder in which they apply.
std::set<std::filesystem::path> patched_files(const std::vector<Patch>& patches);

// In order. Throws a RunError that names a patch that does not apply.
void apply_patches(const std::vector<Patch>& patches, const std::filesystem::path& folder, Installer& installer);

}  // namespace assay
