// Making and reading tensors.
#include <array>
#include <cmath>
#include <limits>
#include <list>

#include "tests/core/mock_machine.hpp"

namespace {

template <typename T>
void expect_round_trip(pk::DType dtype) {
  const std::vector<T> numbers{std::numeric_limits<T>::lowest(), 0, 1, std::numeric_limits<T>::max()};
  const pk::Tensor tensor = reference().tensor(numbers, {2, 2});
  EXPECT_EQ(tensor.dtype(), dtype);
  EXPECT_EQ(tensor.shape(), (pk::Shape{2, 2}));
  EXPECT_TRUE(tensor.to_vector<T>() == numbers);
  EXPECT_EQ(tensor.to_vector<double>(), std::vector<double>(numbers.begin(), numbers.end()));
}

template <typename To, typename From>
To read_as(From number) {
  return reference().tensor(std::array{number}).template item<To>();
}

TEST(Tensor, KeepsTheExtremesOfEveryType) {
  expect_round_trip<std::uint8_t>(pk::DType::u8);
  expect_round_trip<std::int8_t>(pk::DType::i8);
  expect_round_trip<std::uint16_t>(pk::DType::u16);
  expect_round_trip<std::int16_t>(pk::DType::i16);
  expect_round_trip<std::int32_t>(pk::DType::i32);
  expect_round_trip<std::uint32_t>(pk::DType::u32);
  expect_round_trip<float>(pk::DType::f32);
  expect_round_trip<double>(pk::DType::f64);
}

TEST(Tensor, TakesTheShapeOfANestedRange) {
  const pk::Tensor nested = reference().tensor(std::list<std::array<float, 3>>{{1, 2, 3}, {4, 5, 6}});
  EXPECT_EQ(nested.shape(), (pk::Shape{2, 3}));
  EXPECT_EQ(floats(nested), (Floats{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(reference().tensor(std::vector<Floats>()).shape(), (pk::Shape{0, 0}));
  EXPECT_EQ(floats(reference().tensor(std::vector<Floats>(2))), Floats());
  EXPECT_ERROR(InvalidError, "ragged", reference().tensor(std::vector<Floats>{{}, {1}}));
}

TEST(Tensor, HoldsBooleansAsBytesAndEveryBitOfWideIntegers) {
  const pk::Tensor flags = reference().tensor(std::vector<bool>{true, false});
  EXPECT_EQ(flags.dtype(), pk::DType::u8);
  EXPECT_EQ(floats(flags), (Floats{1, 0}));
  EXPECT_EQ(to_string(reference().tensor(std::vector<std::int64_t>{INT64_MIN, 1})),
            "i64 [2] [-9223372036854775808, 1]");
  EXPECT_EQ(to_string(reference().tensor(std::vector<std::uint64_t>{UINT64_MAX})), "u64 [1] [18446744073709551615]");
}

TEST(Tensor, IsReadAsAnyTypeThatHoldsItsValues) {
  EXPECT_EQ(read_as<int>(-3.0F), -3);
  EXPECT_EQ(read_as<int>(-2147483648.0F), INT32_MIN);
  EXPECT_EQ(read_as<float>(1 << 30), 1073741824.0F);
  EXPECT_EQ(read_as<std::int64_t>(UINT32_MAX), 4294967295);
  EXPECT_EQ(read_as<float>(0.1), 0.1F);
}

TEST(Tensor, IsNotReadAsATypeThatWouldChangeAValue) {
  EXPECT_ERROR(InvalidError, "2.5, which i32 cannot hold", read_as<int>(2.5F));
  EXPECT_ERROR(InvalidError, "nan", read_as<int>(NAN));
  EXPECT_ERROR(InvalidError, "i32", read_as<int>(2147483648.0F));
  EXPECT_ERROR(InvalidError, "300, which u8", read_as<std::uint8_t>(300));
  EXPECT_ERROR(InvalidError, "-1, which u64", read_as<std::uint64_t>(-1));
  EXPECT_ERROR(InvalidError, "16777217, which f32", read_as<float>(16777217));
  EXPECT_ERROR(InvalidError, "f32", read_as<float>(INT32_MAX));
}

TEST(Tensor, GoesInAndOutAsBytes) {
  const std::array<std::int16_t, 2> numbers{-2, 300};
  const pk::Tensor tensor = reference().tensor(std::as_bytes(std::span(numbers)), pk::DType::i16, {2});
  EXPECT_EQ(floats(tensor), (Floats{-2, 300}));
  std::array<std::int16_t, 2> back{};
  tensor.read_bytes(std::as_writable_bytes(std::span(back)));
  EXPECT_EQ(back, numbers);
}

TEST(Tensor, RefusesMemoryOfTheWrongSize) {
  const pk::Tensor tensor = reference().tensor(Floats{1, 2, 3});
  std::vector<std::byte> bytes(11);
  EXPECT_ERROR(InvalidError, "[2, 2] has 4 elements, not 3", reference().tensor(Floats{1, 2, 3}, {2, 2}));
  EXPECT_ERROR(InvalidError, "12 bytes, not 11", reference().tensor(bytes, pk::DType::f32, {3}));
  EXPECT_ERROR(InvalidError, "12 bytes, not 11", tensor.read_bytes(bytes));
  EXPECT_ERROR(InvalidError, "3 elements, not 4", tensor.read(Floats(4)));
  EXPECT_ERROR(InvalidError, "3 elements, not 1", tensor.item<float>());
  EXPECT_ERROR(InvalidError, "3 elements, not 2", tensor.write(Floats(2)));
}

TEST(Tensor, IsUnchangedByAWriteThatIsRefused) {
  const pk::Tensor tensor = reference().tensor(std::vector<int>{1, 2});
  EXPECT_ERROR(InvalidError, "0.5", tensor.write(Floats{7, 0.5F}));
  EXPECT_EQ(floats(tensor), (Floats{1, 2}));
}

TEST(Tensor, IsAnImageOnlyIfItWasMadeAsOne) {
  const std::vector<std::uint8_t> bytes(8);
  EXPECT_TRUE(reference().image(bytes, {1, 2, 4}).is_image());
  EXPECT_TRUE(reference().image(bytes, {2, 1, 1, 4}).is_image());
  EXPECT_FALSE(reference().tensor(bytes, {1, 2, 4}).is_image());
  EXPECT_ERROR(InvalidError, "not [2, 4]", reference().image(bytes, {2, 4}));
  EXPECT_ERROR(InvalidError, "not [2, 2, 2]", reference().image(bytes, {2, 2, 2}));
}

TEST(Shape, HasLimits) {
  EXPECT_EQ(pk::Shape().count(), 1U);
  EXPECT_EQ(pk::Shape(INT32_MAX, 2).count(), 4294967294U);
  EXPECT_ERROR(InvalidError, "at most 5 axes", pk::Shape(1, 1, 1, 1, 1, 1));
  EXPECT_ERROR(InvalidError, "[2, -1]", pk::Shape(2, -1));
  EXPECT_ERROR(InvalidError, "[2147483648]", pk::Shape(1LL << 31));
  EXPECT_ERROR(InvalidError, "too many elements", pk::Shape(1 << 30, 1 << 30, 1 << 30));
}

TEST(Tensor, RowsWithGapsGoInAndOut) {
  Floats memory{1, 2, -1, 3, 4, -1, 5, 6};
  const pk::Strided rows{memory.data(), {3, 2}, 3};
  const pk::Tensor tensor = reference().tensor(rows);
  EXPECT_EQ(tensor.shape(), pk::Shape(3, 2));
  EXPECT_EQ(floats(tensor), Floats({1, 2, 3, 4, 5, 6}));
  reference().kernel("a => 10 * a[this.thread.y][this.thread.x]")(rows).read(rows);
  EXPECT_EQ(memory, Floats({10, 20, -1, 30, 40, -1, 50, 60}));
  tensor.write(rows);
  std::vector<int> whole(10, 9);
  tensor.read(pk::Strided{whole.data(), {3, 2}, 4});
  EXPECT_EQ(whole, std::vector({10, 20, 9, 9, 30, 40, 9, 9, 50, 60}));

  const std::vector<std::int64_t> wide{1, -5'000'000'000, 3'000'000'000};
  EXPECT_EQ(reference().tensor(pk::Strided{wide.data(), {2}, 2}).dtype(), pk::DType::i64);
  const std::vector<std::uint8_t> rgba{1, 2, 3, 4, 0, 5, 6, 7, 8};
  EXPECT_EQ(reference().image(pk::Strided{rgba.data(), {2, 1, 4}, 5}).pixels(pk::RowOrder::bottom_first),
            std::vector<std::uint8_t>({5, 6, 7, 8, 1, 2, 3, 4}));

  EXPECT_ERROR(InvalidError, "row stride cannot be 1", reference().tensor(pk::Strided{memory.data(), {3, 2}, 1}));
  EXPECT_ERROR(InvalidError, "[2, 3]", tensor.read(pk::Strided{memory.data(), {2, 3}, 3}));
}

TEST(Tensor, PrintsItsTypeItsShapeAndItsNumbers) {
  const auto text = [](const auto& numbers, const pk::Shape& shape) {
    return testing::PrintToString(reference().tensor(numbers, shape));
  };
  EXPECT_EQ(text(Floats{0.1F, -2, 1e30F}, {3}), "f32 [3] [0.1, -2, 1e+30]");
  EXPECT_EQ(text(std::vector{0.1}, {}), "f64 [] 0.1");
  EXPECT_EQ(text(Floats{}, {2, 0}), "f32 [2, 0] []");
  EXPECT_EQ(text(std::vector{1, 20, 300, 4}, {2, 1, 2}), "i32 [2, 1, 2]\n[[[  1,  20]],\n\n [[300,   4]]]");
  EXPECT_EQ(to_string(reference().kernel("() => this.thread.x + this.thread.y", {.output = {.x = 600, .y = 2}})()),
            "f32 [2, 600]\n[[  0,   1,   2, ..., 597, 598, 599],\n [  1,   2,   3, ..., 598, 599, 600]]");
  const pk::Tensor released = reference().tensor(Floats{1});
  released.release();
  EXPECT_EQ(to_string(released), "f32 [1] without numbers");
}

}  // namespace
