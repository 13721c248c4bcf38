#include "ir/frontend/random.hpp"

namespace polykern::ir {
namespace {

/// 2^32 and 2^64 over the golden ratio: steps that visit every value.
constexpr std::uint32_t kStep = 0x9E3779B9;
constexpr std::uint64_t kWideStep = 0x9E3779B97F4A7C15;

/// SplitMix64's finaliser.
std::uint64_t mix_wide(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31U);
}

}  // namespace

/// A permutation, with the constants of Chris Wellons's "lowbias32".
Value RandomStream::mix(Value bits) {
  const auto fold = [&](std::uint32_t shift) {
    return builder_.apply(Op::bit_xor, {bits, builder_.apply(Op::shr, {bits, builder_.u32(shift)})});
  };
  bits = builder_.apply(Op::mul, {fold(16), builder_.u32(0x7FEB352D)});
  bits = builder_.apply(Op::mul, {fold(15), builder_.u32(0x846CA68B)});
  return fold(16);
}

std::array<Value, 2> RandomStream::key() {
  if (key_) return *key_;
  if (!first_scalar_) {
    std::vector<Scalar>& scalars = builder_.outline().scalars;
    first_scalar_ = static_cast<std::uint32_t>(scalars.size());
    scalars.insert(scalars.end(), 2, {Type::u32, bounds_of(Type::u32)});
  }
  return {builder_.scalar(*first_scalar_), builder_.scalar(*first_scalar_ + 1)};
}

Value RandomStream::next() {
  if (!draws_) draws_ = builder_.add_slot({.type = Type::u32});
  // One word places the cell in the sequence, and the other permutes that sequence. With one alone, cells' runs would
  // overlap once a call drew a few hundred million numbers.
  std::array<Value, 2> words = key();
  for (Value& word : words) {
    for (const std::uint32_t axis : {2U, 1U, 0U}) {
      word = builder_.apply(Op::add, {mix(word), builder_.convert(Type::u32, builder_.cell(axis))});
    }
  }
  const Value traveled = builder_.apply(Op::add, {builder_.load(*draws_), builder_.u32(kStep)});
  builder_.store(*draws_, traveled);
  const Value place = builder_.apply(Op::add, {mix(words[0]), traveled});
  const Value bits = mix(builder_.apply(Op::bit_xor, {mix(place), mix(words[1])}));
  const Value top = builder_.convert(Type::i32, builder_.apply(Op::shr, {bits, builder_.u32(8)}));
  return builder_.apply(Op::mul, {builder_.convert(Type::f32, top), builder_.f32(0x1p-24F)});
}

std::array<std::uint32_t, 2> random_key(std::uint64_t seed, std::uint64_t call) {
  const std::uint64_t key = mix_wide(mix_wide(seed + kWideStep) + (call * kWideStep));
  return {static_cast<std::uint32_t>(key), static_cast<std::uint32_t>(key >> 32U)};
}

}  // namespace polykern::ir
