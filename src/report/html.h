#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json_fwd.h"
#include "report/tables.h"

namespace assay {

// Markup. Whatever becomes one by conversion is text, and is escaped.
class Html {
 public:
  Html() = default;
  Html(const std::string& text);                       // NOLINT(google-explicit-constructor): text is the default.
  Html(const char* text) : Html(std::string(text)) {}  // NOLINT(google-explicit-constructor)

  using Attributes = std::vector<std::pair<std::string_view, std::string>>;
  static Html element(std::string_view tag, const Html& content, const Attributes& attributes = {});

  Html& operator+=(const Html& other);
  friend Html operator+(Html left, const Html& right) { return left += right; }
  [[nodiscard]] const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

using HtmlRow = std::vector<Html>;

Html heading(const std::string& text);
Html paragraph(const Html& content);
Html link(const Html& content, const std::string& target);
// The word, in the colour that the style sheet gives it.
Html badge(std::string_view word);
// Empty headings leave out their row.
Html html_table(const Row& headings, const std::vector<HtmlRow>& rows);
Html html_table(const Table& table, bool has_headings = true);
// `traces` and `layout` are Plotly's, which reads markup in labels: pass those through `xml_text`.
Html chart(const Json& traces, const Json& layout);

std::string html_page(const std::string& title, const Html& body);

}  // namespace assay
