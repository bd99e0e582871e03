#include "subject/function_name.h"

#include "base/error.h"
#include "base/files.h"

namespace assay {

FunctionName parse_function_name(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string::npos || colon == 0 || colon + 1 == text.size())
    throw InputError("expected FILE:FUNCTION, found '{}'", text);
  read_file(text.substr(0, colon));
  return {std::filesystem::absolute(text.substr(0, colon)).lexically_normal(), text.substr(colon + 1)};
}

}  // namespace assay
