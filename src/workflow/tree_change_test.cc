#include "workflow/tree_change.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/files.h"
#include "base/test_properties.h"
#include "host/scratch.h"
#include "workflow/imports.h"

namespace assay {
namespace {

TEST(PathPatterns, NameFilesAndTheirFolders) {
  for (const char* pattern :
       {"tests", "tests/", "a/tests", "/a", "a/**", "**/tests/*.py", "*.py", "a/**/tests", "./a/tests/x.py"})
    EXPECT_TRUE(matches_any({pattern}, "a/tests/x.py")) << pattern;
  for (const char* pattern : {"test", "/tests", "tests/x.py", "*.rs", "a/x.py"})
    EXPECT_FALSE(matches_any({pattern}, "a/tests/x.py")) << pattern;
}

TEST(Imports, AreFoundInEachLanguage) {
  for (const auto& [file, text] : {std::pair{"a.rs", "use crate::{\n  a,\n  my_ui,\n};"},
                                   {"a.rs", "let x = my_ui::make();"},
                                   {"Cargo.toml", "my-ui = { path = \"..\" }"},
                                   {"a.cc", "#include \"my-ui/a.h\""},
                                   {"a.py", "\xEF\xBB\xBFimport pkg.my_ui\r\n"},
                                   {"a.jl", "using ..my_ui"}})
    EXPECT_EQ(uses_of("my-ui", file, text).size(), 1) << text;
  for (const auto& [file, text] :
       {std::pair{"a.rs", "// use my_ui;"}, {"a.py", "import my_ui2"}, {"a.md", "import my_ui"}})
    EXPECT_TRUE(uses_of("my-ui", file, text).empty()) << text;
}

RC_GTEST_PROP(MirroredTrees, HaveNoChange, (const std::vector<std::pair<bool, std::uint8_t>>& files)) {
  // One name is a file on one side and a folder on the other.
  constexpr std::array names{"a", "b/c", "b/d/e"};
  const ScratchFolder scratch;
  const std::filesystem::path from = scratch.path() / "from";
  const std::filesystem::path to = scratch.path() / "to";
  write_file(from / "x/y", "");
  write_file(to / "x", "");
  for (const auto& [side, number] : files)
    write_file((side ? from : to) / names.at(number % 3), std::to_string(number % 2));
  RC_ASSERT(!change_between(from, to).files.empty());
  mirror_tree(from, to);
  RC_ASSERT(change_between(from, to).files.empty());
}

}  // namespace
}  // namespace assay
