#include <malloc.h>

#include "subject/allocator.h"

namespace assay {

void keep_freed_memory() {
  constexpr int largest_block = 16 << 20;
  mallopt(M_MMAP_THRESHOLD, largest_block);
  mallopt(M_TRIM_THRESHOLD, 4 * largest_block);
}

}  // namespace assay
