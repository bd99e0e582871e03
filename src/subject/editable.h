#pragma once

#include <filesystem>
#include <vector>

#include "subject/patch.h"
#include "subject/subject.h"

// A subject's source as a tree that can be copied, edited and run.
namespace assay {

// The user's folder that holds the subject's files. Empty for a release, or a library from a git repository.
std::filesystem::path own_folder(const Entry& entry);

// The top of the git repository that tracks files in that folder, or else the folder itself.
std::filesystem::path own_tree(const Subject& subject);

// The entry with its files below `top` taken from `tree`.
Entry moved_to_tree(Entry entry, const std::filesystem::path& top, const std::filesystem::path& tree);

// Whether its source is what a registry publishes, whose paths start with the name of a package or a crate.
bool is_published(const Subject& subject);

// Copies the source into a new folder, with the subject's own patches applied. Of a tree, that is what git tracks or
// could track, edits included, less the folders `left_out`. Of a Python package, it is all but the compiled files.
void copy_source(const Subject& subject, const std::filesystem::path& to,
                 const std::vector<std::filesystem::path>& left_out = {});

// The subject as built from such a copy, to which `patches` have since been applied. `top` is its `own_tree`.
Subject built_from(Subject subject, const std::filesystem::path& top, const std::filesystem::path& copy,
                   const std::vector<Patch>& patches);

}  // namespace assay
