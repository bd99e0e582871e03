/* cc -shared -fPIC -I workers/native examples/native_hypot.c -o hypot.so -lm
   assay fuzz --kernel hypot.so:hypotenuse --like hypot */
#include <math.h>

#include "assay_kernel.h"

ASSAY_KERNEL(hypotenuse) {
  float* out = (float*)outputs[0]->data;
  for (int64_t i = 0; i < assay_size(outputs[0]); ++i)
    out[i] = hypotf(*(const float*)assay_element(inputs[0], i), *(const float*)assay_element(inputs[1], i));
  return 0;
}
