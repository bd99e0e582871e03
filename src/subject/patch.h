#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace assay {

// A unified diff, as `git diff` writes it. The file is read at each use, and an InputError names one that cannot be.
struct Patch {
  std::filesystem::path file;

  [[nodiscard]] std::string hash() const;
};

// A key that changes whenever one of the patches does. It is empty if there are none.
std::string patches_key(const std::vector<Patch>& patches);

// The files that the patches change, relative to the folder in which they apply.
std::set<std::filesystem::path> patched_files(const std::vector<Patch>& patches);

// Applies them in order. Throws a RunError that names a patch that does not apply.
void apply_patches(const std::vector<Patch>& patches, const std::filesystem::path& folder);

}  // namespace assay
