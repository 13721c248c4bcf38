#include "ir/bytes.hpp"

#include <gmock/gmock.h>

#include "ir/builder.hpp"
#include "tests/ir/running_sum.hpp"

namespace polykern::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Bytes, KeepEveryField) {
  Kernel kernel = running_sum();
  kernel.scalars.push_back({Type::i64, {-(std::int64_t{1} << 53U), 7}});
  kernel.slots.push_back({.type = Type::u32, .length = 2, .table = {1, UINT32_MAX}});
  kernel.body.back().position = {1, 200, 30000};
  kernel.relaxed = false;
  kernel.report_out_of_range = kernel.dense_textures = true;
  kernel.float_storage = FloatStorage::floats;
  EXPECT_EQ(from_bytes(to_bytes(kernel)), kernel);
  EXPECT_EQ(Builder(kernel).outline().float_storage, FloatStorage::floats);
}

TEST(Bytes, OfAnotherVersionOrLengthAreRefused) {
  std::vector<std::uint8_t> bytes = to_bytes(running_sum());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(from_bytes(std::span(bytes).first(size)), InvalidKernel) << size;
  }
  bytes.push_back(0);
  EXPECT_THAT([&] { from_bytes(bytes); }, ThrowsMessage<InvalidKernel>(HasSubstr("follow its end")));
  bytes[4] = 99;
  EXPECT_THAT([&] { from_bytes(bytes); }, ThrowsMessage<InvalidKernel>(HasSubstr("version 99")));
}

TEST(Bytes, MayNotReadAnInputThatTheyChange) {
  Builder builder({.inputs = {{Element::i32, {Bounds::exactly(1)}}}});
  builder.atomic(Atomic::store, 0, {builder.i32(0)}, {builder.read(0, {builder.i32(0)})});
  const std::vector<std::uint8_t> bytes = to_bytes(std::move(builder).finish());
  EXPECT_THAT([&] { from_bytes(bytes); }, ThrowsMessage<InvalidKernel>(HasSubstr("both read and changed")));
}

TEST(Bytes, WithAnyBitFlippedAreRefusedOrAValidKernel) {
  const std::vector<std::uint8_t> sound = to_bytes(running_sum());
  std::size_t refused = 0;
  for (std::size_t bit = 0; bit < sound.size() * 8; ++bit) {
    std::vector<std::uint8_t> bytes = sound;
    bytes[bit / 8] ^= static_cast<std::uint8_t>(1U << (bit % 8));
    try {
      EXPECT_NE(from_bytes(bytes), running_sum()) << bit;
    } catch (const InvalidKernel&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, sound.size() * 4);
}

}  // namespace
}  // namespace polykern::ir
