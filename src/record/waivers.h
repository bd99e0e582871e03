#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "record/finding.h"

namespace assay {

// Known findings that are not to fail a run. The format is in docs/fuzzing.md.
class Waivers {
 public:
  // By the keys of a waiver.
  using Facts = std::map<std::string, std::string>;

  Waivers() = default;
  // Throws an InputError that names the file and the place.
  explicit Waivers(const std::filesystem::path& file);
  // The [[waive]] tables of any file.
  static Waivers in_document(const Json& document);

  // That of the first entry that matches. Empty if none does.
  [[nodiscard]] std::string reason_for(const Facts& facts) const;
  [[nodiscard]] std::string reason_for(const Finding& finding) const;

 private:
  struct Entry {
    // By key, the values of which a finding must have one.
    std::map<std::string, std::vector<std::string>> conditions;
    std::string reason;
  };

  std::vector<Entry> entries_;
};

}  // namespace assay
