#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <new>

#include "host/allocator.h"

// The fast tier makes and frees arrays of many megabytes. With small pages, their faults take longer than its
// arithmetic.
void* operator new(std::size_t size) {
  constexpr std::uintptr_t page = 4096;
  constexpr std::size_t least_huge = std::size_t{4} << 20U;
  void* block = std::malloc(size == 0 ? 1 : size);  // NOLINT(cppcoreguidelines-no-malloc): this is the allocator.
  if (block == nullptr) throw std::bad_alloc();
  if (size >= least_huge) {
    const std::uintptr_t into_page = reinterpret_cast<std::uintptr_t>(block) % page;
    madvise(static_cast<char*>(block) - into_page, size + into_page, MADV_HUGEPAGE);
  }
  return block;
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size == 0 ? 1 : size);  // NOLINT(cppcoreguidelines-no-malloc): this is the allocator.
}

// NOLINTBEGIN(cppcoreguidelines-no-malloc): this is the allocator.
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }
// NOLINTEND(cppcoreguidelines-no-malloc)

namespace assay {

void keep_freed_memory() {
  constexpr int largest_block = 16 << 20;
  mallopt(M_MMAP_THRESHOLD, largest_block);
  mallopt(M_TRIM_THRESHOLD, 4 * largest_block);
}

void keep_all_freed_memory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
}

Environment steady_allocator_variables() {
  return {
      {"GLIBC_TUNABLES", "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x1000000000:glibc.malloc.arena_max=1"}};
}

}  // namespace assay
