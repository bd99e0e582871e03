// Stands in for NVIDIA's driver, with the figures of an A100. It computes nothing.

#include <stdlib.h>
#include <string.h>

int cuInit(unsigned flags) {
  const char* visible = getenv("CUDA_VISIBLE_DEVICES");
  return visible != NULL && visible[0] == 0 ? 100 : (int)flags;
}

int cuDeviceGet(int* device, int ordinal) { return *device = ordinal; }

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  static const int values[] = {[13] = 1410000,  [16] = 108, [36] = 1215000, [37] = 5120,
                               [38] = 40 << 20, [75] = 8,   [76] = 0};
  *value = values[attribute];
  return device;
}

int cuDeviceGetName(char* name, int length, int device) {
  strncpy(name, "Mock A100", length);
  return device;
}

int cuDeviceTotalMem_v2(size_t* bytes, int device) {
  *bytes = (size_t)40 << 30;
  return device;
}

int cuDriverGetVersion(int* version) {
  *version = 12080;
  return 0;
}
