#include "reference/cache.h"

#include "base/build_info.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/stopwatch.h"

namespace assay {
namespace {

constexpr double least_saved_seconds = 300e-6;

template <class T>
void append(std::string& bytes, const T* first, std::size_t count) {
  bytes.append(reinterpret_cast<const char*>(first), count * sizeof(T));
}

template <class T>
void take(std::string_view& bytes, T* first, std::size_t count) {
  bytes.copy(reinterpret_cast<char*>(first), count * sizeof(T));
  bytes.remove_prefix(count * sizeof(T));
}

}  // namespace

// A file is the hash of the rest, and then for each entry the hash of its key, its length and its numbers.
CaseCache::CaseCache(const std::string& case_hash)
    : path_(cache_directory() / "reference" / reference_build() / case_hash.substr(0, 2) / case_hash) {
  if (!std::filesystem::exists(path_)) return;
  const std::string file = read_file(path_);
  std::string_view rest = std::string_view(file).substr(std::min(case_hash.size(), file.size()));
  if (!file.starts_with(content_hash(rest))) return;
  while (!rest.empty()) {
    std::string name(case_hash.size(), '\0');
    std::size_t count = 0;
    take(rest, name.data(), name.size());
    take(rest, &count, 1);
    take(rest, entries_.try_emplace(name, count).first->second.data(), count);
  }
}

CaseCache::~CaseCache() {
  if (unsaved_seconds_ < least_saved_seconds) return;
  try {
    std::string bytes;
    for (const auto& [name, numbers] : entries_) {
      const std::size_t count = numbers.size();
      bytes += name;
      append(bytes, &count, 1);
      append(bytes, numbers.data(), count);
    }
    write_file(path_, content_hash(bytes) + bytes);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a full disk costs the next run time, and no more.
  }
}

std::vector<Extended> CaseCache::recall(const std::string& key, const std::function<std::vector<Extended>()>& compute) {
  const std::string name = content_hash(key);
  if (const auto found = entries_.find(name); found != entries_.end()) return found->second;
  const Stopwatch clock;
  std::vector<Extended> numbers = compute();
  unsaved_seconds_ += clock.seconds();
  return entries_[name] = std::move(numbers);
}

}  // namespace assay
