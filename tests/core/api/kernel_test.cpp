// A kernel's settings, results and errors.
#include <array>

#include "tests/core/mock_machine.hpp"

namespace {

constexpr auto kPlace = "function () { return 100 * this.thread.z + 10 * this.thread.y + this.thread.x; }";

pk::Tensor returning(const std::string& expression, const std::string& type) {
  return reference().kernel("() => " + expression, {.output = {.x = 1}, .return_type = type})();
}

TEST(Kernel, ItsResultIsOutermostFirst) {
  const pk::Tensor cube = reference().kernel(kPlace, {.output = {.x = 3, .y = 1, .z = 2}})();
  EXPECT_EQ(cube.shape(), (pk::Shape{2, 1, 3}));
  EXPECT_EQ(floats(cube), (Floats{0, 1, 2, 100, 101, 102}));
  EXPECT_EQ(reference().kernel(kPlace, {.output = {.x = 4, .y = 1}})().shape(), (pk::Shape{1, 4}));
  EXPECT_EQ(returning("[[1, 2], [3, 4]]", "").shape(), (pk::Shape{1, 2, 2}));
}

TEST(Kernel, RefusesAnOutputThatIsNoGrid) {
  EXPECT_ERROR(InvalidError, "output's size in y is 0", reference().kernel(kPlace, {.output = {.x = 3, .y = 0}}));
  EXPECT_ERROR(InvalidError, "is 2147483648", reference().kernel(kPlace, {.output = {.x = 1LL << 31}}));
  EXPECT_ERROR(InvalidError, "output's axes", reference().kernel(kPlace, {.output = {.x = 1, .z = 1}}));
  EXPECT_ERROR(InvalidError, "two axes", reference().kernel(kPlace, {.output = {.x = 1}, .graphical = true}));
}

TEST(Kernel, WithoutAnOutputTakesTheSizeOfItsFirstArray) {
  const pk::Kernel constant = reference().kernel("function (n, a) { return n; }");
  EXPECT_EQ(constant(1, std::vector<Floats>(2, Floats(3))).shape(), (pk::Shape{2, 3}));
  EXPECT_EQ(constant(1, reference().image(std::vector<std::uint8_t>(24), {3, 2, 4})).shape(), (pk::Shape{3, 2}));
  EXPECT_EQ(constant(1, std::vector<Floats>(2)).shape(), (pk::Shape{2, 0}));
  EXPECT_ERROR(InvalidError, "no array argument", constant(1, 2));
  EXPECT_EQ(constant(1, reference().tensor(Floats(6), {1, 2, 1, 3, 1})).shape(), (pk::Shape{1, 2, 1, 3, 1}));
  EXPECT_EQ(constant(1, reference().tensor(Floats(1), {})).shape(), pk::Shape());
}

TEST(Kernel, ReturnsTheDeclaredType) {
  EXPECT_EQ(returning("16777217", "Integer").item<int>(), 16777217);
  EXPECT_EQ(returning("1", "").dtype(), pk::DType::f32);
  EXPECT_EQ(returning("[1, 2]", "u16").dtype(), pk::DType::u16);
  EXPECT_EQ(floats(returning("[1, 2, 3]", "Array(3)")), (Floats{1, 2, 3}));
  EXPECT_EQ(floats(returning("[[1, 2], [3, 4]]", "Matrix(2)")), (Floats{1, 2, 3, 4}));
  EXPECT_THROW(returning("[1, 2, 3]", "Array(2)"), pk::SourceError);
  EXPECT_ERROR(InvalidError, "return type 'f16'", returning("1", "f16"));
}

TEST(Kernel, AMapGivesEachOutputByName) {
  const pk::Kernel kernel = reference().kernel(
      "function (a) { return plain(twice(a[this.thread.x])) + pair(1)[1]; }",
      {.functions = {"function plain(n) { return n; }"},
       .map = {{"z", "function twice(n) { return 2 * n; }"}, {"a", "function pair(n) { return [n, 10]; }"}}});
  const pk::Results results = kernel.results(Floats{1, 2});
  EXPECT_EQ(floats(results.result), (Floats{12, 14}));
  EXPECT_EQ(floats(results.map.at("z")), (Floats{2, 4}));
  EXPECT_EQ(results.map.at("a").shape(), (pk::Shape{2, 2}));
  EXPECT_EQ(floats(kernel(Floats{5})), Floats{20});
}

TEST(Kernel, GraphicalOutputIsAnImageForTheNextKernel) {
  const pk::Kernel draw =
      reference().kernel("function () { this.color(this.thread.y, 0, 0); }", {.output = {1, 2}, .graphical = true});
  const pk::Tensor picture = draw();
  EXPECT_TRUE(picture.is_image());
  EXPECT_EQ(picture.shape(), (pk::Shape{2, 1, 4}));
  EXPECT_EQ(floats(picture), (Floats{255, 0, 0, 255, 0, 0, 0, 255}));
  EXPECT_EQ(floats(reference().kernel("(image) => image[this.thread.y][0].r")(picture)), (Floats{0, 1}));
}

TEST(Kernel, AMistakeInItsTextHasAPlace) {
  try {
    reference().kernel("function () {\n  return missing;\n}", {.output = {.x = 1}})();
    FAIL() << "the kernel ran";
  } catch (const pk::SourceError& error) {
    EXPECT_EQ(std::pair(error.line(), error.column()), std::pair(2, 10));
    EXPECT_THAT(error.what(), testing::HasSubstr("missing"));
  }
}

TEST(Kernel, DebugReportsTheCellThatReadsOutOfRange) {
  EXPECT_EQ(floats(reference().kernel(kCopy, {.output = {.x = 3}})(Floats{1, 2})), (Floats{1, 2, 0}));
  EXPECT_ERROR(SourceError, "in the cell x = 2, y = 0, z = 0",
               reference().kernel(kCopy, {.output = {.x = 3}, .debug = true})(Floats{1, 2}));
}

TEST(Kernel, ALoopPastItsLimitFailsThatCallAlone) {
  const pk::Kernel count = reference().kernel("function (n) { let i = 0; while (i < n) i++; return i; }",
                                              {.output = {.x = 1}, .loop_max_iterations = 10});
  EXPECT_THROW(count(11), pk::InvalidError);
  EXPECT_EQ(count(10).item<int>(), 10);
}

TEST(Kernel, SamplesCellsOfAResultThatIsTooLargeToCompute) {
  const pk::Kernel kernel =
      reference().kernel("(a) => [a[1] * this.thread.y, -this.thread.x]", {.output = {.x = 1000000, .y = 1000000}});
  const std::array<pk::Argument, 1> arguments{Floats{1, 2}};
  std::vector<double> values;
  for (const pk::Kernel::Sample& sample :
       kernel.sample(arguments, std::array{pk::Kernel::Cell{5, 7}, pk::Kernel::Cell{999999, 1}})) {
    values.push_back(sample.value);
  }
  EXPECT_EQ(values, (std::vector<double>{14, -5, 2, -999999}));
  EXPECT_ERROR(InvalidError, "outside", kernel.sample(arguments, std::array{pk::Kernel::Cell{0, 0, 1}}));
}

}  // namespace
