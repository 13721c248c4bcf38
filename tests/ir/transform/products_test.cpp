#include "ir/transform/products/matrix_product.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <limits>

#include "ir/analysis/access_patterns.hpp"
#include "ir/interpret.hpp"
#include "tests/ir/simplified.hpp"

namespace polykern::ir {
namespace {

using Sizes = std::vector<std::int64_t>;

/// A kernel of an image `a` and of weights `w`, which are small whole numbers, so that sums are exact in any order.
class Layer {
 public:
  Layer(const Coordinates& grid, const Sizes& image, const Sizes& weights, const std::string& body, bool relaxed = true)
      : grid_(grid), shapes_{image, weights} {
    Signature signature;
    std::ranges::transform(grid, signature.grid.begin(), Bounds::exactly);
    for (std::size_t input = 0; input < 2; ++input) {
      Input type;
      std::int64_t count = 1;
      for (const std::int64_t size : shapes_[input]) {
        type.shape.push_back(Bounds::exactly(size));
        count *= size;
      }
      for (std::int64_t place = 0; place < count; ++place)
        numbers[input].push_back(static_cast<float>(place * place % 11 - 4));
      signature.arguments.emplace_back(TensorType{type});
    }
    written_ = js::Program({"function (a, w) { const {x, y, z} = this.thread; " + body + " }"}).compile(signature);
    written_.relaxed = relaxed;
    product = as_matrix_product(simplify(written_));
  }

  /// What the kernel became, once that has given the same bits as the kernel itself.
  [[nodiscard]] std::string checked() const {
    if (!product) return "no product";
    EXPECT_EQ(results_of(*product), results_of(written_));
    return describe_product(*product);
  }

  std::array<std::vector<float>, 2> numbers;
  std::optional<Kernel> product;

 private:
  [[nodiscard]] std::vector<std::uint32_t> results_of(const Kernel& kernel) const {
    HostArguments arguments{.inputs = {{numbers[0].data(), shapes_[0]}, {numbers[1].data(), shapes_[1]}}};
    std::ranges::transform(kernel.grid, arguments.grid.begin(),
                           [](Bounds axis) { return static_cast<std::int32_t>(axis.low); });
    std::vector<std::uint32_t> bits(static_cast<std::size_t>(grid_[0] * grid_[1] * grid_[2]));
    interpret(kernel, arguments, {bits.data()});
    std::ranges::replace_if(
        bits, [](std::uint32_t word) { return std::isnan(std::bit_cast<float>(word)); }, UINT32_MAX);
    return bits;
  }

  Coordinates grid_;
  std::array<Sizes, 2> shapes_;
  Kernel written_;
};

constexpr const char* kTaps = "for (let j = 0; j < 3; j++) for (let i = 0; i < 3; i++)";
constexpr const char* kChannels = "for (let c = 0; c < 4; c++)";

Layer channels_first(const std::string& nest, const std::string& start = "0", bool relaxed = true) {
  return {{5, 3, 8}, {4, 3, 5}, {8, 4, 3, 3}, fmt::format("let s = {}; {} return s;", start, nest), relaxed};
}

const std::string kTerm = "s += w[z][c][j][i] * a[c][y + j - 1][x + i - 1];";
const std::string kSkippingNest =
    fmt::format("{} {{ if (y + j < 1 || x + i < 1 || x + i > 5) continue; {} {} }}", kTaps, kChannels, kTerm);

TEST(MatrixProduct, HasOneLoopThatRunsAlongTheWeightsWhateverTheOrderOfTheNest) {
  for (const std::string& loops : {fmt::format("{} {}", kChannels, kTaps), fmt::format("{} {}", kTaps, kChannels)}) {
    const Layer layer = channels_first(loops + kTerm);
    ASSERT_EQ(layer.checked(), "a product of 8 rows and 15 columns");
    EXPECT_EQ(count(*layer.product, Op::for_), 1);
    const AccessPatterns patterns(*layer.product);
    const Instruction& loop = *std::ranges::find_if(layer.product->body, is_loop);
    const std::vector<const Instruction*> reads = reads_in(loop.regions[0]);
    EXPECT_EQ(patterns.axes(reads[0]->result), kAlongY);
    EXPECT_EQ(patterns.along_loop(*reads[0], loop).elements, 1);
    EXPECT_EQ(patterns.axes(reads[1]->result), kAlongX);
    EXPECT_EQ(patterns.along_axis(*reads[1], 0).elements, 1);
  }
}

TEST(MatrixProduct, KeepsTheOrderOfAStrictSum) {
  Layer layer = channels_first(fmt::format("{} {} {}", kTaps, kChannels, kTerm), "0", false);
  for (float& number : layer.numbers[0]) number = std::pow(1.7F, 3 * number);
  EXPECT_EQ(layer.checked(), "a product of 8 rows and 15 columns");
}

TEST(MatrixProduct, FindsBatchesAndGroupsWithinAnAxis) {
  const auto sum_of = [](const std::string& term) {
    return fmt::format("let s = 0; {} {} s += {}; return s;", kChannels, kTaps, term);
  };
  EXPECT_EQ(Layer({5, 3, 18}, {2, 4, 8, 12}, {9, 4, 3, 3},
                  sum_of("w[z % 9][c][j][i] * a[Math.floor(z / 9)][c][2 * y + j][2 * x + 2 * i]"))
                .checked(),
            "2 products of 9 rows and 15 columns");
  EXPECT_EQ(Layer({8, 5, 9}, {3, 3, 5, 4}, {8, 3, 3, 4},
                  sum_of("w[x][j][i][c] * a[Math.floor(z / 3)][z % 3 + j - 1][y + i - 1][c]"))
                .checked(),
            "a product of 45 rows and 8 columns");
  EXPECT_EQ(
      Layer({24, 5, 3}, {3, 5, 12}, {24, 3, 3, 4}, sum_of("w[x][j][i][c] * a[z + j - 1][y + i - 1][(x >> 3) * 4 + c]"))
          .checked(),
      "3 products of 15 rows and 8 columns");
  EXPECT_EQ(Layer({120, 1, 1}, {4, 3, 5}, {8, 4, 3, 3},
                  sum_of("w[Math.floor(x / 15)][c][j][i] * a[c][Math.floor(x / 5) % 3 + j][x % 5 + i]"))
                .checked(),
            "a product of 8 rows and 15 columns");
}

TEST(MatrixProduct, KeepsItsShapeWhenAnotherDivisorSplitsTheSameAxis) {
  const Layer layer({768, 1, 1}, {768}, {20, 32}, R"(let s = a[Math.floor(x / 8) * 8 + x % 8] + a[x % 12];
    for (let k = 0; k < 20; k++) s += a[Math.floor(x / 32) * 20 + k] * w[k][x % 32];
    return s;)");
  EXPECT_EQ(layer.checked(), "a product of 24 rows and 32 columns");
}

TEST(MatrixProduct, MasksAnOperandWhereTermsAreSkipped) {
  const Layer layer = channels_first(kSkippingNest);
  ASSERT_EQ(layer.checked(), "a product of 8 rows and 15 columns");
  const Dependence dependence(*layer.product);
  const Region& body = std::ranges::find_if(layer.product->body, is_loop)->regions[0];
  const auto is_for_each_pair = [&](const Instruction& any) {
    return any.result && dependence.axes(any.result) == (kAlongX | kAlongY);
  };
  EXPECT_EQ(std::ranges::count_if(body, is_for_each_pair), 3) << "a load, a product and a sum";
}

TEST(MatrixProduct, LeavesOutASkippedWeightThatIsNotFinite) {
  Layer layer = channels_first(kSkippingNest);
  layer.numbers[1][0] = std::numeric_limits<float>::infinity();
  layer.numbers[1][36] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_EQ(layer.checked(), "a product of 8 rows and 15 columns");
}

TEST(MatrixProduct, KeepsTheSignOfAZeroSumWhereTermsAreSkipped) {
  Layer layer = channels_first(kSkippingNest, "-0");
  std::ranges::fill(layer.numbers[0], -0.0F);
  std::ranges::fill(layer.numbers[1], 1.0F);
  EXPECT_EQ(layer.checked(), "a product of 8 rows and 15 columns");
}

TEST(MatrixProduct, IsMadeOfSumsOfPartialSums) {
  const std::string nest = fmt::format(R"({} {{
      let plane = 0;
      for (let j = 0; j < 3; j++) {{
        let row = 0;
        for (let i = 0; i < 3; i++) row += w[z][c][j][i] * a[c][y + j][x + i];
        plane += row;
      }}
      s += plane;
    }})",
                                       kChannels);
  EXPECT_EQ(channels_first(nest, "a[0][y][x]").checked(), "a product of 8 rows and 15 columns");
  Layer zeros = channels_first(nest, "-0");
  std::ranges::fill(zeros.numbers[0], 0.0F);
  std::ranges::fill(zeros.numbers[1], -1.0F);
  EXPECT_EQ(zeros.checked(), "a product of 8 rows and 15 columns");
  EXPECT_EQ(channels_first(nest, "0", false).checked(), "no product");
}

TEST(MatrixProduct, IsNotMadeOfANestThatWorksBetweenItsLoops) {
  for (const auto& [before, after] :
       {std::pair("s += 1;", ""), {"", "s = -s;"}, {"const old = s;", "if (s > 3) s = old;"}})
    EXPECT_EQ(channels_first(fmt::format("{} {{ {} {} {} {} }}", kChannels, before, kTaps, kTerm, after)).checked(),
              "no product")
        << before << after;
}

TEST(MatrixProduct, IsNotMadeWhereCellsShareNoOperand) {
  EXPECT_EQ(channels_first(fmt::format("{} {} s += w[z][c][j][i] * a[z][y + j][x + i];", kChannels, kTaps)).checked(),
            "no product");
}

}  // namespace
}  // namespace polykern::ir
