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

void DatabaseCopy::append(const fs::path& file, const std::string& line) {
  if (file != file_) finish();
  file_ = file;
  content_ += line + '\n';
}

void DatabaseCopy::finish() {
  if (!content_.empty()) write_file(root_ / file_, content_);
  content_.clear();
}

}  // namespace assay
