#include "ir/opcode.hpp"

#include <algorithm>
#include <array>
#include <concepts>

namespace polykern::ir {
namespace {

constexpr unsigned bit(Type type) { return 1U << static_cast<unsigned>(type); }

constexpr unsigned kBoolean = bit(Type::boolean);
constexpr unsigned kInteger = bit(Type::i32) | bit(Type::u32) | bit(Type::i64) | bit(Type::u64);
constexpr unsigned kFloat = bit(Type::f32) | bit(Type::f64) | bit(Type::number);
constexpr unsigned kNumeric = kInteger | kFloat;
constexpr unsigned kAny = kNumeric | kBoolean;
constexpr int kVaries = -1;

constexpr std::string_view without_underscore(std::string_view name) {
  return name.ends_with('_') ? name.substr(0, name.size() - 1) : name;
}

constexpr unsigned trait_bits(std::same_as<Trait> auto... traits) {
  return (0U | ... | (1U << static_cast<unsigned>(traits)));
}

using enum Trait;

constexpr std::array kTable{
#define POLYKERN_OP(name, operands, typing, accepted, effect, names, traits)                          \
  OpInfo{without_underscore(#name), operands, Typing::typing, accepted, Effect::effect, Names::names, \
         trait_bits traits},
#include "ir/opcodes.def"
#undef POLYKERN_OP
};

}  // namespace

const OpInfo& info(Op op) { return kTable[static_cast<std::size_t>(op)]; }

std::optional<Op> op_named(std::string_view name) {
  const auto* found = std::ranges::find(kTable, name, &OpInfo::name);
  if (found == kTable.end()) return std::nullopt;
  return static_cast<Op>(found - kTable.begin());
}

}  // namespace polykern::ir
