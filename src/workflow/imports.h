#pragma once

#include <set>
#include <string>

namespace assay {

// The statements of a source file or a manifest that depend on a module, package or crate of that name, each on one
// line. It goes by the look of the text, which serves for Rust, C++, Python and Julia. `-` and `_` count as one.
std::set<std::string> uses_of(const std::string& name, const std::string& file, const std::string& text);

}  // namespace assay
