#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "oracle/translation.h"

namespace assay {

// Empty lists keep everything. An op goes by its name in the records, or in assay's table.
struct RecordFilter {
  std::vector<std::string> ops;
  std::vector<Dtype> dtypes;
};

// One line of a database, read and translated.
struct OracleLine {
  // Relative to the database's root.
  std::filesystem::path file;
  int number = 0;
  std::string text;
  // Why the line is broken. Empty for a sound one.
  std::string error;
  OracleRecord record;
  // One for each probe. None where the line is broken or the filter leaves it out.
  std::vector<Translation> translations;

  // "FILE:LINE"
  [[nodiscard]] std::string place() const;
};

// The .jsonl files of a folder, of a git repository, or a single file.
class Database {
 public:
  // Fetches a git URL's default branch into the cache. Throws an InputError where there are no such files.
  explicit Database(const std::string& location);

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  // Empty unless it was fetched.
  [[nodiscard]] const std::string& commit() const { return commit_; }

  // Hands over the lines that are not blank, in order and in batches, and reports each broken one on standard error.
  // Returns how many were broken. Throws an InputError if the filter names an op that no record has.
  int read(const RecordFilter& filter, const std::function<void(std::vector<OracleLine>&)>& take) const;

 private:
  std::filesystem::path root_;
  std::vector<std::filesystem::path> files_;
  std::string commit_;
};

}  // namespace assay
