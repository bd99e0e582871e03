#include "oracle/copy.h"

#include "base/error.h"
#include "base/files.h"

namespace assay {
namespace fs = std::filesystem;

DatabaseCopy::DatabaseCopy(fs::path root) : root_(std::move(root)) {
  std::error_code error;
  fs::create_directories(root_, error);
  if (error) throw InputError("cannot make the folder {}: {}", root_.string(), error.message());
  if (!fs::is_empty(root_)) throw InputError("{} is not empty; name a new folder", root_.string());
}

DatabaseCopy::~DatabaseCopy() {
  std::error_code ignored;
  for (const fs::path& path : unfinished_) fs::remove_all(path, ignored);
}

void DatabaseCopy::append(const fs::path& file, const std::string& line) {
  if (file != file_) flush();
  file_ = file;
  content_ += line + '\n';
}

void DatabaseCopy::finish() {
  flush();
  unfinished_.clear();
}

void DatabaseCopy::flush() {
  if (content_.empty()) return;
  unfinished_.insert(root_ / *file_.begin());
  write_file(root_ / file_, content_);
  content_.clear();
}

}  // namespace assay
