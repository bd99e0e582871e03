#include "report/render.h"

#include <gmock/gmock.h>

#include "report/flame_graph.h"
#include "report/tables.h"

namespace assay {
namespace {

TEST(Render, EscapesEachTextForItsFormatUnlessItIsVerbatim) {
  const TemplateData data{{"table", {{"<b>|", verbatim("<i>"), ""}}}};
  EXPECT_EQ(render("table.md", data), "| &lt;b&gt;\\| | <i> |  |\n|---|---|---|\n");
  EXPECT_EQ(render("site/table.html", data),
            "<div class=\"wide\" tabindex=\"0\"><table>\n<thead><tr><th scope=\"col\">&#60;b&#62;|</th>"
            "<th scope=\"col\"><i></th><th scope=\"col\"></th></tr></thead>\n</table></div>\n");
}

TEST(Render, DataIsNeverReadAsATemplate) {
  EXPECT_EQ(render("table.md", {{"table", Table{{"{{ table }} {% if %}"}}}}), "| {{ table }} {% if %} |\n|---|\n");
}

TEST(Render, AFlameGraphHasABoxAsWideAsEachFramesShare) {
  const std::string svg = flame_graph("a<b", {{{"main", "f<int>"}, 3}, {{"main", "g"}, 1}});
  EXPECT_THAT(svg, testing::HasSubstr(">a&#60;b: 4 samples<"));
  EXPECT_THAT(svg,
              testing::HasSubstr("translate(0.0 32)\"><title>f&#60;int&#62; (75.0%)</title>\n<rect width=\"899.5\""));
  EXPECT_THAT(svg, testing::HasSubstr("translate(900.0 32)\"><title>g (25.0%)"));
}

}  // namespace
}  // namespace assay
