#include "report/html.h"

#include "base/json.h"
#include "report/escape.h"

namespace assay {

Html::Html(const std::string& text) : markup_(xml_text(text)) {}

Html Html::element(std::string_view tag, const Html& content, const Attributes& attributes) {
  Html html;
  html.markup_ = fmt::format("<{}", tag);
  for (const auto& [name, value] : attributes) html.markup_ += fmt::format(" {}=\"{}\"", name, xml_text(value));
  html.markup_ += fmt::format(">{}</{}>", content.markup_, tag);
  return html;
}

Html& Html::operator+=(const Html& other) {
  markup_ += other.markup_;
  return *this;
}

Html heading(const std::string& text) { return Html::element("h2", text); }

Html paragraph(const Html& content) { return Html::element("p", content); }

Html link(const Html& content, const std::string& target) { return Html::element("a", content, {{"href", target}}); }

Html badge(std::string_view word) {
  return Html::element("span", std::string(word), {{"class", fmt::format("badge {}", word)}});
}

Html html_table(const Row& headings, const std::vector<HtmlRow>& rows) {
  const auto row_of = [](const char* tag, const auto& cells) {
    Html row;
    for (const auto& cell : cells) row += Html::element(tag, cell);
    return Html::element("tr", row);
  };
  Html table = headings.empty() ? Html() : Html::element("thead", row_of("th", headings));
  for (const HtmlRow& row : rows) table += row_of("td", row);
  return Html::element("table", table);
}

Html html_table(const Table& table, bool has_headings) {
  std::vector<HtmlRow> rows;
  for (std::size_t i = has_headings ? 1 : 0; i < table.size(); ++i) rows.emplace_back(table[i].begin(), table[i].end());
  return html_table(has_headings ? table[0] : Row(), rows);
}

Html chart(const Json& traces, const Json& layout) {
  return Html::element("div", {},
                       {{"class", "chart"}, {"data-figure", json_text({{"data", traces}, {"layout", layout}})}});
}

std::string html_page(const std::string& title, const Html& body) {
  const bool has_chart = body.markup().find("<div class=\"chart\"") != std::string::npos;
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0} · assay</title><link rel="stylesheet" href="site.css"></head>
<body><nav><b>assay</b><a href="index.html">Overview</a><a href="findings.html">Findings</a><a href="matrix.html">Ops</a>
<a href="speed.html">Speed</a><a href="history.html">History</a><a href="causes.html">Causes</a>
<a href="coverage.html">Not checked</a></nav>
<main><h1>{0}</h1>{1}</main>{2}</body></html>
)",
                     xml_text(title), body.markup(),
                     has_chart ? R"(<script src="plotly.min.js"></script><script src="site.js"></script>)" : "");
}

}  // namespace assay
