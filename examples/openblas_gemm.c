/* cc -shared -fPIC -O2 -I workers/native examples/openblas_gemm.c -o gemm.so -l:libopenblas.so.0
   assay bench gemm --kernel gemm.so:gemm --on tenferro,torch */
#include "assay_kernel.h"

/* From cblas.h, which a machine with only the library lacks. */
enum { ROW_MAJOR = 101, AS_IT_IS = 111 };
void cblas_dgemm(int order, int of_a, int of_b, int m, int n, int k, double alpha, const void* a, int lda, const void* b,
                 int ldb, double beta, void* c, int ldc);
void cblas_zgemm(int order, int of_a, int of_b, int m, int n, int k, const void* alpha, const void* a, int lda,
                 const void* b, int ldb, const void* beta, void* c, int ldc);

/* For compact matrices of float64 or complex128. */
ASSAY_KERNEL(gemm) {
  const AssayTensor *a = inputs[0], *b = inputs[1];
  if (!b || a->ndim != 2 || b->ndim != 2 || a->dtype.bits != (a->dtype.code == 5 ? 128 : 64)) return 1;
  const int m = (int)a->shape[0], k = (int)a->shape[1], n = (int)b->shape[1];
  const double one[] = {1, 0}, zero[] = {0, 0};
  void *left = assay_element(a, 0), *right = assay_element(b, 0), *product = assay_element(outputs[0], 0);
  if (a->dtype.code == 5) {
    cblas_zgemm(ROW_MAJOR, AS_IT_IS, AS_IT_IS, m, n, k, one, left, k, right, n, zero, product, n);
  } else {
    cblas_dgemm(ROW_MAJOR, AS_IT_IS, AS_IT_IS, m, n, k, 1, left, k, right, n, 0, product, n);
  }
  return 0;
}
