#pragma once

#include <filesystem>
#include <string>

namespace assay {

// What people say about one finding or fault. Each is empty where they say nothing.
struct Note {
  // A link to the library's own issue.
  std::string upstream;
  std::string cause;
  std::string waived;
  // The id of a finding or a fault with the same cause.
  std::string same_as;
  // Whether the finding is taken out of the fault that the experiments put it in.
  bool is_apart = false;
};

// `record`/notes/ID.toml, if it is there. Throws an InputError that names the file.
Note read_note(const std::filesystem::path& record, const std::string& id);

std::filesystem::path note_file(const std::filesystem::path& record, const std::string& id);

}  // namespace assay
