// HPTT's plans for Rust. Its C interface, which the crate wraps, would plan anew in each call.

#include <hptt.h>

#include <functional>

namespace {

using Plan = std::function<void(const void* source, void* target)>;

template <typename Element>
Plan* Create(const int* order, const int* sizes, int rank, int threads) {
  // ESTIMATE touches no data, so the tensors can come later.
  const auto plan = hptt::create_plan(order, rank, Element(1), static_cast<const Element*>(nullptr), sizes, nullptr,
                                      Element(0), static_cast<Element*>(nullptr), nullptr, hptt::ESTIMATE, threads,
                                      nullptr, /*useRowMajor=*/true);
  return new Plan([plan](const void* source, void* target) {
    plan->setInputPtr(static_cast<const Element*>(source));
    plan->setOutputPtr(static_cast<Element*>(target));
    plan->execute();
  });
}

}  // namespace

extern "C" {

void* assay_hptt_create(bool is_complex, bool is_double, const int* order, const int* sizes, int rank, int threads) {
  const auto real = is_double ? Create<double> : Create<float>;
  const auto complex = is_double ? Create<hptt::DoubleComplex> : Create<hptt::FloatComplex>;
  return (is_complex ? complex : real)(order, sizes, rank, threads);
}

void assay_hptt_execute(void* plan, const void* source, void* target) { (*static_cast<Plan*>(plan))(source, target); }

void assay_hptt_destroy(void* plan) { delete static_cast<Plan*>(plan); }
}
