#include "subject/cache_items.h"

#include <algorithm>
#include <filesystem>
#include <regex>

#include "base/files.h"
#include "subject/installer.h"

namespace assay {
namespace fs = std::filesystem;

std::vector<std::string> cache_kinds() {
  return {"builds", "cargo", "checkouts", "compiled", "environments", "kernels", "logs", "reference", "repositories"};
}

std::vector<CacheItem> cache_items() {
  const std::regex ours(R"((.+-)?[0-9a-f]{16}|.+-[0-9]+-[0-9]+\.log)");
  std::vector<CacheItem> items;
  for (const std::string& kind : cache_kinds()) {
    std::error_code absent;
    for (const fs::directory_entry& each : fs::directory_iterator(cache_directory() / kind, absent)) {
      if (const std::string name = each.path().filename(); std::regex_match(name, ours)) items.push_back({kind, name});
    }
  }
  std::ranges::sort(items, {}, &CacheItem::title);
  return items;
}

std::uintmax_t bytes_of(const CacheItem& item) {
  // Another run may remove files meanwhile.
  std::error_code error;
  const auto size_of = [&](const fs::directory_entry& each) -> std::uintmax_t {
    if (each.is_symlink(error)) return 0;
    const std::uintmax_t size = each.file_size(error);
    return error ? 0 : size;
  };
  const fs::path path = cache_directory() / item.title();
  std::uintmax_t bytes = size_of(fs::directory_entry(path, error));
  for (fs::recursive_directory_iterator each(path, error), end; each != end; each.increment(error))
    bytes += size_of(*each);
  return bytes;
}

void remove_from_cache(const CacheItem& item) {
  const fs::path path = cache_directory() / item.title();
  if (fs::is_directory(path) && !fs::is_symlink(path)) {
    Installer(item.title(), true).withdraw(path);
  } else {
    fs::remove(path);
  }
}

}  // namespace assay
