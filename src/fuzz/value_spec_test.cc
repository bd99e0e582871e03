#include "fuzz/value_spec.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/error.h"
#include "wide/real.h"

namespace assay {
namespace {

bool allows(const std::string& text, double value, Dtype dtype = Dtype::float64) {
  return Bounds(text).allows(Tensor({dtype, {}}, {value}));
}

TEST(Bounds, HoldTheirEndsAndNothingBeyond) {
  EXPECT_TRUE(allows("-2..-1|1..2", -2));
  EXPECT_TRUE(allows("-2..-1|1..2", 2));
  EXPECT_FALSE(allows("-2..-1|1..2", 0));
  EXPECT_TRUE(allows("1e-3..", 1e300));
  EXPECT_FALSE(allows("1e-3..", 1e-4));
  EXPECT_TRUE(allows("0.1", 0.1, Dtype::float16));
}

TEST(Bounds, HoldNanAndInfinityOnlyByName) {
  for (const double value : {not_a_number, infinity, -infinity}) EXPECT_FALSE(allows("..", value));
  EXPECT_TRUE(allows("..|nan", not_a_number));
  EXPECT_TRUE(allows("-inf..0", -infinity));
  EXPECT_FALSE(allows("-inf..0", infinity));
}

TEST(Bounds, ConfineInSpiteOfRounding) {
  Random random(0);
  for (const Dtype dtype : {Dtype::bfloat16, Dtype::float16, Dtype::float32, Dtype::complex64}) {
    Tensor tensor = normal_tensor({dtype, {2000}}, 1, random);
    tensor.set(0, not_a_number);
    Bounds("0.3..0.31").confine(tensor, random);
    for (Index i = 0; i < tensor.size(); ++i) {
      ASSERT_NEAR(tensor.at(i).real(), 0.305, 0.005) << name_of(dtype);
      ASSERT_NEAR(tensor.at(i).imag(), is_complex(dtype) ? 0.305 : 0, 0.005);
    }
  }
}

TEST(ValueSpec, RejectsWhatHoldsNoValueOrDoesNotFit) {
  for (const char* text : {"", "1..0", "nan", "0..x", "0..nan", "1|", "0...1..2"})
    EXPECT_THROW(ValueSpec{text}, InputError) << text;
  const Tensor half({Dtype::float16, {2}});
  const Tensor mask({Dtype::boolean, {2}});
  EXPECT_THROW(ValueSpec("1e6..").validate({half}), InputError);
  EXPECT_THROW(ValueSpec("0..1;0..1").validate({half}), InputError);
  EXPECT_THROW(ValueSpec("0..1;0..1").validate({mask, half}), InputError);
  EXPECT_NO_THROW(ValueSpec("any;0..1").validate({mask, half}));
  EXPECT_NO_THROW(ValueSpec("0..1").validate({mask, half}));
}

}  // namespace
}  // namespace assay
