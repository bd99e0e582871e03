#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace assay {

// Something in the cache that assay can make again.
struct CacheItem {
  // Such as "environments".
  std::string kind;
  std::string name;

  [[nodiscard]] std::string title() const { return kind + "/" + name; }
};

std::vector<std::string> cache_kinds();

// Sorted. Only what is named as assay names things, since the cache may have been pointed at a folder in use.
std::vector<CacheItem> cache_items();

std::uintmax_t bytes_of(const CacheItem& item);

// Waits for an installation into it to finish. If interrupted, it leaves nothing that passes for complete.
void remove_from_cache(const CacheItem& item);

}  // namespace assay
