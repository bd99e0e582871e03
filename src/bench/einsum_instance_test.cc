#include "bench/einsum_instance.h"

#include <gmock/gmock.h>

#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "tensor/random.h"

namespace assay {
namespace {

Json three_matrices() {
  return parse_json(R"({"name": "chain", "format_string": "0é,é漢,漢z->z0", "dtype": "float64",
    "shapes": [[2, 3], [3, 4], [4, 5]],
    "paths": {"opt_flops": {"path": [[0, 1], [0, 1]]}, "opt_size": {"path": [[1, 2], [0, 1]]}}})");
}

Case read(const Json& json, std::uint64_t seed = 0) { return read_einsum_instance(json, EinsumPath::opt_flops, seed); }

std::vector<Indices> path_of(const Case& test) {
  return test.program.entry().nodes.at(0).attrs["path"].integer_lists();
}

// A vector times matrices, from the left, with labels from U+0100 on.
Json vector_times_matrices(const Indices& extents, const std::string& dtype) {
  const auto label = [](std::size_t k) {
    return std::string{static_cast<char>(0xC4 + k / 64), static_cast<char>(0x80 + k % 64)};
  };
  std::string equation = label(0);
  std::vector<Indices> shapes{{extents[0]}};
  std::vector<Indices> path;
  for (std::size_t k = 1; k < extents.size(); ++k) {
    equation += "," + label(k - 1) + label(k);
    shapes.push_back({extents[k - 1], extents[k]});
    path.push_back({0, k == 1 ? 1 : static_cast<Index>(extents.size() - k)});
  }
  Json json{{"name", "long"}, {"format_string", equation + "->" + label(extents.size() - 1)}, {"dtype", dtype}};
  json["shapes"] = shapes;
  json["paths"]["opt_flops"]["path"] = path;
  return json;
}

TEST(EinsumInstance, TakesAnyLabelsAndTheStatedPath) {
  const Case test = read(three_matrices());
  EXPECT_EQ(test.name, "chain");
  EXPECT_EQ(test.program.entry().output_types().at(0).shape, (Shape{5, 2}));
  EXPECT_EQ(path_of(test), (std::vector<Indices>{{0, 1}, {0, 1}}));

  const Case small = read_einsum_instance(three_matrices(), EinsumPath::opt_size, 0);
  EXPECT_EQ(small.name, "chain:opt_size");
  EXPECT_EQ(path_of(small), (std::vector<Indices>{{1, 2}, {0, 1}}));
  EXPECT_EQ(small.inputs, test.inputs);
}

TEST(EinsumInstance, TheSeedDecidesTheOperands) {
  EXPECT_EQ(read(three_matrices(), 5).inputs, read(three_matrices(), 5).inputs);
  EXPECT_NE(read(three_matrices(), 5).inputs, read(three_matrices(), 6).inputs);
}

TEST(EinsumInstance, ProductsOf200OperandsStayInRangeAtEveryStep) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    Indices extents(200);
    for (Index& extent : extents) extent = 4 + random.below(28);
    const Case test = read(vector_times_matrices(extents, seed % 2 == 0 ? "float32" : "complex128"), seed);
    std::vector<std::complex<double>> product{1};
    for (const Tensor& operand : test.inputs) {
      const Index columns = operand.shape().back();
      std::vector<std::complex<double>> next(columns);
      for (Index i = 0; i < operand.size(); ++i) {
        ASSERT_NE(operand.at(i), 0.0);
        next[i % columns] += product[i / columns] * operand.at(i);
      }
      product = next;
      double squares = 0;
      for (const std::complex<double> element : product) squares += std::norm(element);
      ASSERT_LT(std::abs(std::log10(squares)), 16) << "seed " << seed;
    }
  }
}

TEST(EinsumInstance, ErrorsNameThePlace) {
  const auto expect_error = [](const char* key, const char* value, const std::string& message) {
    Json json = three_matrices();
    json[key] = parse_json(value);
    EXPECT_THAT([&] { read(json); }, testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
  };
  expect_error("dtype", R"("float63")", "dtype: unknown dtype");
  expect_error("dtype", R"("int64")", "not a floating type");
  expect_error("shapes", "[[2, 3], [3, 4]]", "3 terms for 2 operands");
  expect_error("shapes", "[[2, 3], [7, 4], [4, 5]]", "operand 1 has extent 7");
  expect_error("shapes", "[[2, 3], [3, -4], [4, 5]]", "shapes[1]");
  expect_error("shapes", "[[0, 3], [3, 4], [4, 5]]", "has no elements");
  expect_error("shapes", R"([[2, 3], ["3", 4], [4, 5]])", "shapes: entry 1: expected an integer");
  expect_error("name", R"("")", "name: is empty");
  expect_error("shapes", "[]", "einsum");
  expect_error("format_string", "7", "format_string: expected");
  expect_error("paths", R"({"opt_size": {}})", "paths: the key 'opt_flops' is missing");
  expect_error("paths", R"({"opt_flops": {"path": [[0, 3], [0, 1]]}})", "path: [0, 3] is not a pair");
}

}  // namespace
}  // namespace assay
