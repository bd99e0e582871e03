#pragma once

#include <string_view>

#include "base/error.h"
#include "base/json.h"

namespace assay {

// Reads one member, with its key in front of any error.
template <class Read>
auto read_member(const Json& object, std::string_view key, Read read) {
  const Json& value = member(object, key);
  return within(key, [&] { return read(value); });
}

}  // namespace assay
