// A record must be able to gain fields without breaking the bytes or the readers that came before.
#include "ir/serial.hpp"

#include <gmock/gmock.h>

namespace polykern::ir {
namespace {

/// The same records as two releases know it.
template <int Release>
struct Part {
  std::int32_t size = 0;
  std::string label{};
  std::optional<double> weight{};

  bool operator==(const Part&) const = default;
};

template <int Release>
struct Whole {
  std::vector<Part<Release>> parts{};
  std::string label{};

  bool operator==(const Whole&) const = default;
};

void fields(auto& io, Is<Part<1>> auto& it) { io(it.size); }
void fields(auto& io, Is<Whole<1>> auto& it) { io(it.parts); }
void fields(auto& io, Is<Part<2>> auto& it) {
  io(it.size);
  io.added("label", it.label);
  io.added("weight", it.weight);
}
void fields(auto& io, Is<Whole<2>> auto& it) {
  io(it.parts);
  io.added("label", it.label);
}

template <int Release>
Whole<Release> read_as(std::string_view bytes) {
  Whole<Release> whole;
  deserialize(bytes, whole);
  return whole;
}

const Whole<1> kOld{.parts = {{.size = 300}, {.size = -3}}};
const Whole<2> kPlain{.parts = {{.size = 300}, {.size = -3}}};
const Whole<2> kGrown{.parts = {{.size = 300}, {.size = -3, .label = "b", .weight = 0.0}}, .label = "a"};

TEST(Records, FromBeforeAFieldWasAddedStillOpen) { EXPECT_EQ(read_as<2>(serialize(kOld)), kPlain); }

TEST(Records, ThatUseNoAddedFieldOpenInTheOlderRelease) { EXPECT_EQ(read_as<1>(serialize(kPlain)), kOld); }

TEST(Records, GetTheirOwnAddedFieldsBack) { EXPECT_EQ(read_as<2>(serialize(kGrown)), kGrown); }

TEST(Records, WithAFieldThatTheReaderLacksAreRefused) {
  EXPECT_THAT([] { read_as<1>(serialize(kGrown)); },
              testing::ThrowsMessage<InvalidKernel>(testing::HasSubstr("a field that this version")));
}

}  // namespace
}  // namespace polykern::ir
