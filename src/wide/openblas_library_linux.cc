#include <dlfcn.h>
#include <flint/flint.h>
#include <sched.h>

#include <filesystem>

#include "base/error.h"
#include "wide/openblas_library.h"

namespace assay::openblas {
namespace {

void* required(void* found) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
  if (found == nullptr) throw RunError("cannot load OpenBLAS: {}", dlerror());
  return found;
}

// It lies beside FLINT. By its name alone, a Python process would give us the copy that its NumPy uses.
std::filesystem::path library_path() {
  Dl_info flint{};
  dladdr(reinterpret_cast<void*>(&flint_malloc), &flint);
  return std::filesystem::path(flint.dli_fname).replace_filename("libopenblas.so.0");
}

// OpenBLAS starts a thread for each CPU that its loader may use. Our own threads split the work instead, in a way that
// does not depend on their number.
void* load_library() {
  cpu_set_t usable;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  const bool is_held =
      sched_getaffinity(0, sizeof(usable), &usable) == 0 && sched_setaffinity(0, sizeof(one), &one) == 0;
  void* library = dlopen(library_path().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (is_held) sched_setaffinity(0, sizeof(usable), &usable);
  required(library);
  const auto set = [&](const char* name, int value) {
    reinterpret_cast<void (*)(int)>(required(dlsym(library, name)))(value);
  };
  set("openblas_set_num_threads", 1);
  set("LAPACKE_set_nancheck", 0);
  return library;
}

}  // namespace

void* address_of(const char* name) {
  static void* const library = load_library();
  return required(dlsym(library, name));
}

}  // namespace assay::openblas
