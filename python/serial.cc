// The extension must not bring a pool of threads, or the newer libstdc++ that it needs, into the user's process.

#include <algorithm>

#include "base/parallel.h"

namespace assay {

void for_each_block(std::int64_t count, std::int64_t size,
                    const std::function<void(std::int64_t, std::int64_t)>& body) {
  for (std::int64_t begin = 0; begin < count; begin += size) body(begin, std::min(count, begin + size));
}

}  // namespace assay
