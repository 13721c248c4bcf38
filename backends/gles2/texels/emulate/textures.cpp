#include "backends/gles2/texels/emulate/textures.hpp"

#include <cmath>
#include <vector>

#include "backends/gles2/texels/emulate/float_bits.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

struct TexelAddress {
  Integer texel;
  Integer lane;
};

/// The indices are taken to be in range, and their offset to be small unless the texture is large.
TexelAddress address_of(const Integer& zero, std::span<const AxisIndex> indices, std::uint32_t lanes, bool large) {
  TexelAddress address{zero, zero};
  const auto add_axis = [&](const Integer& position, const Integer& size) {
    if (large) {
      address.texel = address.texel * size + position;
    } else {
      const FloatInt start = (address.texel.value * size.value).within(0, kExactLimit - 1);
      address.texel = Integer::of(Type::i32, (start + position.value).within(0, kExactLimit - 1));
    }
  };
  for (const AxisIndex& index : indices) {
    const Integer position = index.position.within(0, index.size.value.high - 1);
    // Where rows fill whole texels, as pixels do, the last index alone gives the lane. It is often a constant.
    if (&index == &indices.back() && index.size.value.is_constant() && std::fmod(index.size.value.low, lanes) == 0) {
      const DivisionResult last = divide(position, zero.like(lanes));
      add_axis(last.quotient, zero.like(static_cast<std::int64_t>(index.size.value.low) / lanes));
      return {address.texel, last.remainder};
    }
    add_axis(position, index.size);
  }
  const DivisionResult split = divide(address.texel.within(0, INT32_MAX), zero.like(lanes));
  return {split.quotient, split.remainder};
}

std::array<Term, 4> channels_at(const ShaderBuilder& shader, std::uint32_t input, const TextureShape& texture,
                                const Integer& texel) {
  Term row;
  Term column;
  if (texture.width.fixed()) {
    const DivisionResult split = divide(texel.within(0, INT32_MAX), texel.like(texture.width.low));
    row = split.quotient.value.term;
    column = split.remainder.value.term;
  } else {
    const Term offset = texel.value.opaque_if_needed().term;
    row = (offset * shader.uniform({.source = Uniform::Source::inverse_input_width, .index = input})).apply(Op::floor);
    column = offset - row * shader.uniform({.source = Uniform::Source::input_width, .index = input});
  }
  // The emitter adds half a texel, which must not be grouped with an offset that has no room for a fraction.
  if (texel.value.reach >= 0x1p21) column = shader.opaque_sum(column);
  std::array<Term, 4> channels;
  for (std::int32_t channel = 0; Term & value : channels) {
    const std::vector indices{row.to(Type::i32).value, column.to(Type::i32).value, shader.builder->i32(channel++)};
    value = shader.term(shader.builder->read(input, indices)).to(Type::f32);
  }
  return channels;
}

/// The channel that holds an element's byte, counted from the least significant.
std::size_t channel_of(const ShaderBuilder& shader, Element element, std::size_t lane, std::size_t byte) {
  const std::size_t size = size_of(element);
  return lane * size + (shader.driver->big_endian ? size - 1 - byte : byte);
}

LoweredValue unpacked(const ShaderBuilder& shader, Element element, const std::array<Term, 4>& channels, Term lane) {
  std::array<FloatInt, 4> bytes;
  bytes.fill(FloatInt::constant(shader, 0));
  for (std::size_t byte = 0; byte < size_of(element); ++byte) {
    std::vector<Term> choices(4 / size_of(element));
    for (std::size_t each = 0; each < choices.size(); ++each) {
      choices[each] = channels.at(channel_of(shader, element, each, byte));
    }
    bytes.at(byte) = FloatInt::between(shader, choose(lane, choices), 0, kByte - 1);
  }
  const Halves bits{bytes[3] * kByte + bytes[2], bytes[1] * kByte + bytes[0]};
  if (element == Element::f32) return {.real = float_of_bits(bits)};
  if (size_of(element) == 4) return {.integer = Integer::of(value_type(element), bits)};
  if (is_unsigned(element)) return {.integer = Integer::of(Type::i32, bits.low)};
  const double end = bits.low.high + 1;
  const FloatInt value = pick(is_less(bits.low, bits.low.like(end / 2)), bits.low, bits.low - end);
  return {.integer = Integer::of(Type::i32, value.within(-end / 2, end / 2 - 1))};
}

}  // namespace

Input texture_input(const TextureShape& texture) {
  return {texture.format == TexelFormat::bytes ? Element::u8 : Element::f32,
          {texture.height, texture.width, Bounds::exactly(4)}};
}

LoweredValue read_element(const ShaderBuilder& shader, std::uint32_t input, Element element,
                          const TextureShape& texture, std::span<const AxisIndex> indices) {
  const Integer zero = Integer::constant(shader, {Type::i32, 0});
  Term valid = shader.term(shader.builder->boolean(true));
  for (const AxisIndex& index : indices) {
    if (!index.in_range) valid = valid & !is_negative(index.position) & is_less(index.position, index.size);
  }
  const std::uint32_t lanes = elements_per_texel(texture.format, element);
  const TexelAddress address = address_of(zero, indices, lanes, texture.large);
  const std::array<Term, 4> channels = channels_at(shader, input, texture, address.texel);
  const LoweredValue number =
      texture.format == TexelFormat::bytes
          ? unpacked(shader, element, channels, address.lane.value.term)
          : LoweredValue{.real = choose(address.lane.value.term, std::span(channels).first(lanes))};
  if (element == Element::f32) return {.real = select(valid, number.real, shader.opaque(0))};
  return {.integer = pick(valid, number.integer, number.integer.like(0))};
}

std::array<Value, 4> pack_texel(const ShaderBuilder& shader, Element element, TexelFormat format,
                                std::span<const LoweredValue> numbers) {
  std::array<Value, 4> channels;
  channels.fill(shader.number(0).value);
  for (std::size_t lane = 0; lane < numbers.size(); ++lane) {
    const LoweredValue& number = numbers[lane];
    if (format != TexelFormat::bytes) {
      channels.at(lane) = shader.opaque_output(number.real).value;
      continue;
    }
    const Halves bits = element == Element::f32 ? bits_of_float(shader, number.real) : number.integer.halves();
    for (std::size_t byte = 0; byte < size_of(element); ++byte) {
      const FloatInt& half = byte < 2 ? bits.low : bits.high;
      const FloatInt value = byte % 2 == 0 ? modulo(half, kByte) : quotient(half, kByte);
      // The emitter divides by 255, which is not exact enough to be spread over terms that cancel.
      channels.at(channel_of(shader, element, lane, byte)) = value.opaque_if_needed().term.to(Type::i32).value;
    }
  }
  return channels;
}

}  // namespace polykern::gles2::texels
