#include <polykern/lambda.hpp>
#include <polykern/pipeline.hpp>

#include <array>

#include "tests/core/ops/operations.hpp"

namespace {

TEST(Mistakes, BooleansAreReadAndPrintedAsSuch) {
  const pk::Tensor flags = reference().tensor({{true, false}, {false, true}});
  EXPECT_EQ(flags.to_vector<bool>(), (std::vector{true, false, false, true}));
  EXPECT_EQ(floats(flags), (Floats{1, 0, 0, 1}));
  EXPECT_EQ(pk::to_string(flags), "bool [2, 2]\n[[ true, false],\n [false,  true]]");
  flags.write(Floats{0, 1, 1, 1});
  std::array<bool, 4> read{};
  flags.read(read);
  EXPECT_EQ(read, (std::array{false, true, true, true}));
  EXPECT_TRUE(reference().tensor(1.0).item<bool>());
  EXPECT_EQ(reference().tensor(std::vector{true}).dtype(), DType::u8);
  EXPECT_EQ(reference().tensor(std::vector{true}, DType::boolean).dtype(), DType::boolean);
}

TEST(Mistakes, NothingPutsAnotherNumberIntoBooleans) {
  const pk::Device device = reference();
  const pk::Tensor flags = device.tensor({true, false});
  const std::vector<std::uint8_t> bytes{1, 2};
  const std::string problem = "element 1 is 2, which bool cannot hold";
  EXPECT_ERROR(InvalidError, problem, flags.write(bytes));
  EXPECT_ERROR(InvalidError, problem, device.tensor(bytes, DType::boolean));
  EXPECT_ERROR(InvalidError, problem, device.tensor(std::as_bytes(std::span(bytes)), DType::boolean, {2}));
  EXPECT_ERROR(InvalidError, problem, device.tensor(bytes).to_vector<bool>());
  EXPECT_ERROR(InvalidError, "the tensor to write into is bool",
               device.kernel("(a) => 2", {.return_type = "u8"}).into(flags, bytes));
  const pk::Kernel spoil = device.kernel("(a) => { a[0] = 2; }", {.writable = {"a"}});
  EXPECT_ERROR(InvalidError, "argument 'a' is writable", spoil(flags));
  EXPECT_ERROR(InvalidError, "argument 'a' is writable",
               pk::Pipeline([&](const pk::Tensor& a) { return spoil(a); })(flags));
  EXPECT_EQ(ints(flags), (Ints{1, 0}));
}

TEST_P(Operations, AKernelReadsBooleansAsZeroAndOne) {
  const pk::Tensor flags = device().tensor({true, false, true});
  const pk::Kernel pick = device().kernel("(a) => a[this.thread.x] ? 10 + this.constants.b[this.thread.x] : 0",
                                          {.constants = {{"b", device().tensor({false, true, true})}}});
  EXPECT_EQ(ints(pick(flags)), (Ints{10, 0, 11}));
  EXPECT_EQ(ints(device().load(pick.save({flags}))(flags)), (Ints{10, 0, 11}));
  const pk::Kernel traced =
      device().kernel([](pk::Thread thread, pk::In<bool, 1> a) { return pk::select(a[thread.x], 3, 4); });
  EXPECT_EQ(ints(traced(flags)), (Ints{3, 4, 3}));
}

TEST(Mistakes, WhatOnlyMovesBooleansKeepsTheirType) {
  const pk::Tensor flags = reference().tensor({{true, false}, {false, false}});
  const auto move = [](const pk::Tensor& x) {
    const auto [left, right] = pk::split(x, 1);
    return std::vector{pk::sort(x, 0), pk::combine(right, left, 1), pk::max_pool(x), pk::im2col(x, {.size = 2})};
  };
  for (const std::vector<pk::Tensor>& moved : {move(flags), pk::Pipeline(move).results(flags)}) {
    EXPECT_TRUE(holds(moved[0], {{2, 2}, DType::boolean, {0, 0, 1, 0}}));
    EXPECT_TRUE(holds(moved[1], {{2, 2}, DType::boolean, {0, 1, 0, 0}}));
    EXPECT_TRUE(holds(moved[2], {{1, 1}, DType::boolean, {1}}));
    EXPECT_TRUE(holds(moved[3], {{1, 4}, DType::boolean, {1, 0, 0, 0}}));
  }
  EXPECT_TRUE(holds(pk::compact(flags, flags), {{1}, DType::boolean, {1}}));
  EXPECT_TRUE(holds(pk::scan(flags), {{4}, DType::i64, {1, 1, 1, 1}}));
  EXPECT_TRUE(holds(pk::argsort(flags), {{2, 2}, DType::i32, {1, 0, 0, 1}}));
  EXPECT_TRUE(holds(pk::histogram(flags, {.bins = 2}), {{2}, DType::i32, {3, 1}}));
}

}  // namespace
