#pragma once

#include <string>
#include <string_view>

namespace assay {

// The text on one line, with nothing that Markdown or HTML would act on. It is safe in a table's cell too.
std::string markdown_text(std::string_view text);

}  // namespace assay
