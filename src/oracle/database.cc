#include "oracle/database.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <future>
#include <ranges>
#include <regex>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"
#include "oracle/op_names.h"
#include "subject/source_tree.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t lines_per_batch = 512;

bool is_git_url(const std::string& location) {
  return !fs::exists(location) && std::regex_search(location, std::regex(R"(^([a-z+]+://|[\w.-]+@[\w.-]+:))"));
}

std::vector<fs::path> record_files(const fs::path& root) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator each(root), end; each != end; ++each) {
    if (each->path().filename().string().starts_with('.')) {
      each.disable_recursion_pending();
    } else if (each->is_regular_file() && extension_of(each->path()) == ".jsonl") {
      files.push_back(each->path().lexically_relative(root));
    }
  }
  std::ranges::sort(files);
  return files;
}

std::vector<OracleLine> lines_of(const fs::path& root, const fs::path& file) {
  const std::string content = read_file(root / file);
  std::vector<OracleLine> lines;
  int number = 0;
  for (const auto piece : std::views::split(content, '\n')) {
    std::string_view text(piece.begin(), piece.end());
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.ends_with('\r')) text.remove_suffix(1);
    ++number;
    if (text.find_first_not_of(" \t\r") != std::string_view::npos) lines.push_back({file, number, std::string(text)});
    // UTF-16 and indented JSON show on the first line, and the others would only repeat its error.
    if (number == 1 && (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text == "[" || text == "{"))
      break;
  }
  return lines;
}

bool goes_by(const std::string& record_op, const std::string& name) {
  const Op* op = find_op(name);
  return name == record_op || (op != nullptr && op->name == table_name(record_op));
}

bool passes(const OracleRecord& record, const RecordFilter& filter) {
  const auto names_it = [&](const std::string& name) { return goes_by(record.op, name); };
  return (filter.ops.empty() || std::ranges::any_of(filter.ops, names_it)) &&
         (filter.dtypes.empty() || std::ranges::count(filter.dtypes, record.dtype) > 0);
}

void interpret(OracleLine& line, const RecordFilter& filter) {
  try {
    line.record = read_record(parse_record_line(line.text));
    if (passes(line.record, filter)) line.translations = translate(line.record);
  } catch (const InputError& error) {
    // The parser sees one line at a time, so its own line number would mislead.
    line.error = std::regex_replace(error.what(), std::regex("at line 1, column"), "at column");
  }
}

}  // namespace

std::string OracleLine::place() const { return fmt::format("{}:{}", file.string(), number); }

Database::Database(const std::string& location) : root_(location) {
  if (is_git_url(location)) {
    const SourceTree tree = fetch_repository("oracles", location);
    root_ = tree.folder;
    commit_ = tree.commit;
  }
  if (!fs::exists(root_)) throw InputError("{}: there is no such file or folder", location);
  if (fs::is_directory(root_)) {
    files_ = record_files(root_);
  } else if (extension_of(root_) == ".py") {
    throw InputError("{}: is no database; 'oracle generate OUT --case FILE' makes one of it", location);
  } else {
    files_ = {root_.filename()};
    root_ = root_.parent_path();
  }
  if (files_.empty()) throw InputError("{}: holds no .jsonl file", location);
}

int Database::read(const RecordFilter& filter, const std::function<void(std::vector<OracleLine>&)>& take) const {
  int broken = 0;
  std::set<std::string> ops;
  std::vector<OracleLine> batch;
  // `take` works on one batch while the next is read.
  std::future<void> taking;
  const auto hand_over = [&] {
    tbb::parallel_for(std::size_t{0}, batch.size(), [&](std::size_t i) { interpret(batch[i], filter); });
    for (const OracleLine& line : batch) {
      ops.insert(line.record.op);
      if (line.error.empty()) continue;
      ++broken;
      tell("assay: {}:{}: {}\n", (root_ / line.file).string(), line.number, line.error);
    }
    if (taking.valid()) taking.get();
    taking = std::async(std::launch::async, [&take, lines = std::exchange(batch, {})]() mutable { take(lines); });
  };
  Progress progress("files", files_.size());
  for (const fs::path& file : files_) {
    for (OracleLine& line : lines_of(root_, file)) {
      batch.push_back(std::move(line));
      if (batch.size() == lines_per_batch) hand_over();
    }
    progress.advance();
  }
  hand_over();
  taking.get();
  for (const std::string& name : filter.ops) {
    if (std::ranges::any_of(ops, [&](const std::string& op) { return goes_by(op, name); })) continue;
    if (find_op(name) != nullptr) throw InputError("no record has the op '{}'", name);
    throw unknown_name("op", name, {ops.begin(), ops.end()});
  }
  return broken;
}

}  // namespace assay
