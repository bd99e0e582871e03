#include "report/escape.h"

#include <gtest/gtest.h>

namespace assay {
namespace {

TEST(MarkdownText, LeavesNamesAndNumbersAlone) {
  for (const char* text : {"tebd/n10_chi32", "torch@2.14.1:plain", "-1.5e-10", "3.00 µs", "-", "ok (wide)"}) {
    EXPECT_EQ(markdown_text(text), text);
  }
}

TEST(MarkdownText, DisarmsMarkup) {
  EXPECT_EQ(markdown_text("a|b\r\n# <i>&amp;"), "a\\|b  \\# &lt;i&gt;&amp;amp;");
  EXPECT_EQ(markdown_text("_a_ *b* `c` [d](e) \\"), "\\_a\\_ \\*b\\* \\`c\\` \\[d\\](e) \\\\");
  EXPECT_EQ(markdown_text("- item"), "\\- item");
  EXPECT_EQ(markdown_text("12. item"), "12\\. item");
}

}  // namespace
}  // namespace assay
