#pragma once

#include <string>

#include "base/json.h"

namespace assay {

// What a template sees. An empty text is false there, and null is an empty list.
using TemplateData = Json;

// Fills in that file of templates/. Every text of the data is escaped for the format that the file's extension names:
// .md, or .html, .svg and .xml. A .txt is for a terminal, and gets them as they are. It is not safe for threads.
std::string render(const std::string& name, const TemplateData& data);

// A block of Markdown that shows the text as it is. It is indented, so that nothing in it can end the block.
TemplateData code_block(std::string text);

// A text that `render` does not escape. It must be rendered already, or hold nothing that a user wrote.
inline TemplateData verbatim(const std::string& text) { return Json::binary({text.begin(), text.end()}); }

}  // namespace assay
