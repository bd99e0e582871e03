#include "reference/cache.h"

#include <cstring>
#include <string>

#include "base/build_info.h"
#include "base/files.h"
#include "base/hash.h"

namespace assay {

// A file is the hash of its numbers, then their bytes. One that does not match its hash is computed again.
std::vector<Extended> cached(std::string_view key, const std::function<std::vector<Extended>()>& compute) {
  const std::string name = content_hash(key);
  const std::filesystem::path path = cache_directory() / "reference" / reference_build() / name.substr(0, 2) / name;
  if (std::filesystem::exists(path)) {
    const std::string file = read_file(path);
    const std::string_view bytes = std::string_view(file).substr(std::min(name.size(), file.size()));
    if (file.starts_with(content_hash(bytes))) {
      std::vector<Extended> numbers(bytes.size() / sizeof(Extended));
      std::memcpy(numbers.data(), bytes.data(), bytes.size());
      return numbers;
    }
  }
  std::vector<Extended> numbers = compute();
  const std::string bytes(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Extended));
  write_file(path, content_hash(bytes) + bytes);
  return numbers;
}

}  // namespace assay
