#include "record/note.h"

#include "base/error.h"
#include "base/json.h"
#include "base/toml.h"

namespace assay {

std::filesystem::path note_file(const std::filesystem::path& record, const std::string& id) {
  return record / "notes" / (id + ".toml");
}

Note read_note(const std::filesystem::path& record, const std::string& id) {
  const std::filesystem::path file = note_file(record, id);
  if (!std::filesystem::exists(file)) return {};
  const Json document = read_versioned_toml(file, "assay_note", 1);
  return within(file.string(), [&] {
    allow_only_keys(document, {"assay_note", "upstream", "cause", "waived", "same_as", "apart"});
    const auto text = [&](const char* key) {
      if (!document.contains(key)) return std::string();
      const std::string& value = within(key, [&]() -> const std::string& { return as_text(document[key]); });
      if (value.find_first_not_of(" \t\r\n") == std::string::npos) throw InputError("{} is empty", key);
      return value;
    };
    Note note{text("upstream"), text("cause"), text("waived"), text("same_as"),
              read_optional(document, "apart", as_flag)};
    if (!note.upstream.empty() && !note.upstream.starts_with("https://") && !note.upstream.starts_with("http://"))
      throw InputError("upstream must be a link that starts with https://");
    return note;
  });
}

}  // namespace assay
