#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/json_fwd.h"

namespace assay {

// Both change a worker's dependencies on the library's crates: `library`, and those that start with "`library`-".
void depend_on_release(Json& manifest, const std::string& library, const std::string& version);
// Returns the version that the tree gives those crates. Throws a RunError if it lacks one of them.
std::string depend_on_tree(Json& manifest, const std::string& library, const std::filesystem::path& tree);

// The Cargo.toml that builds a stand-alone program of the Rust worker's, in the file `source`, against that release.
std::string reproducer_manifest(const std::string& source, const std::string& version);

void drop_default_features(Json& manifest, const std::string& library);
// As cargo's --features takes them: each feature of each of the library's crates that the manifest always depends on
// and that has it. `packages` is cargo's metadata. Throws a RunError for a feature that none has.
std::string features_option(Json manifest, const std::string& library, const Json& packages,
                            const std::vector<std::string>& features);

}  // namespace assay
