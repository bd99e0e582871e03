#pragma once

#include <string>

namespace assay {

// Records are meant for public repositories, so they write the user's home folder as ~.
std::string anonymous(std::string text);

}  // namespace assay
