// Gives files to a reader as libFuzzer does, in an ordinary build.

#include <cstdio>
#include <exception>
#include <span>
#include <string>

#include "base/files.h"
#include "readers.h"

int main(int argc, char** argv) {
  try {
    for (const char* path : std::span(argv, argc).subspan(1)) {
      const std::string bytes = assay::read_file(path);
      LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
