#include "mend/guard.h"

#include <gtest/gtest.h>

#include "base/files.h"
#include "host/scratch.h"

namespace assay {
namespace {

bool allows(const std::string& file, const std::string& before, const std::string& after) {
  const ScratchFolder scratch;
  write_file(scratch.path() / "base" / (before.empty() ? "other" : file), before);
  write_file(scratch.path() / "head" / file, after);
  const Guarded guarded{
      .paths = {"record"}, .definitions = {{"benchmarks/k.py", "right"}}, .kernels = {"benchmarks/k.py"}};
  return GateResult{.items = guard_items({scratch.path() / "base", scratch.path() / "head", {file}}, guarded)}.passed();
}

TEST(Guard, LetsAKernelChangeBesideItsReference) {
  const std::string right = "def right(\n    x,\n):\n    return x\n\n";
  const std::string old = right + "def kernel(x):\n    return 2 * x\n";
  EXPECT_TRUE(allows("benchmarks/k.py", old, "import math\n" + right + "@jit\ndef kernel(x):\n    return x\n"));
  EXPECT_FALSE(allows("benchmarks/k.py", old, old + "right = kernel\n"));
  EXPECT_FALSE(allows("benchmarks/k.py", old, "@twice\n" + old));
}

TEST(Guard, LetsTestsBeAddedAndNotEdited) {
  const std::string tests = "\nmod tests {\n    fn a() {}\n";
  EXPECT_TRUE(allows("src/a.rs", "old" + tests + "}\n", "new" + tests + "    fn b() {}\n}\n"));
  EXPECT_FALSE(allows("src/a.rs", "old" + tests + "}\n", "old\nmod tests {\n}\n"));
  EXPECT_TRUE(allows("tests/test_new.py", "", "new"));
  for (const char* file : {"tests/conftest.py", ".github/workflows/a.yml", "record/notes/a.toml"})
    EXPECT_FALSE(allows(file, "", "new")) << file;
}

}  // namespace
}  // namespace assay
