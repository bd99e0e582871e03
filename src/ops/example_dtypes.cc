#include "ops/example_dtypes.h"

namespace assay {

bool takes_dtype(const Example& example, Dtype dtype) {
  if (!is_complex(dtype)) return true;
  // Complex numbers have no largest.
  if (example.attrs.contains("reduce")) return example.attrs["reduce"].text() != "amax";
  return !example.attrs.contains("dtype") || is_complex(parse_dtype(example.attrs["dtype"].text()));
}

}  // namespace assay
