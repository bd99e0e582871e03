#pragma once

#include <string>
#include <string_view>

namespace assay {

// The text on one line, with nothing that Markdown or HTML would act on. It is safe in a table's cell too.
std::string markdown_text(std::string_view text);

// As a POSIX shell reads it back, on one line.
std::string shell_word(const std::string& word);

// As the content of an element, or of an attribute in quotes, in XML or HTML. What XML cannot hold becomes U+FFFD.
std::string xml_text(std::string_view text);

}  // namespace assay
