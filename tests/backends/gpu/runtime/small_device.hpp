// What any GPU backend declines, once options have made its device small.
#pragma once

#include <functional>
#include <string>
#include <tuple>

#include "ir/term.hpp"
#include "tests/backends/support/row_device.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {

inline auto declined(const std::string& words) { return fails_with(POLYKERN_UNSUPPORTED, words); }

/// The device has no 64-bit numbers, and room for 2 inputs, 64 bytes of local arrays and 1000 bytes in a buffer.
/// `too_many` is what it says of a third input.
inline void expect_declines_beyond_limits(const RowDevice& device, const std::string& too_many) {
  using ir::Element;
  using ir::Term;
  using ir::Type;
  const auto compiling = [&](const std::function<Term(Term, Term, Term)>& formula) {
    const Array row = Array::mixed(Element::i32, {4});
    ir::Builder b(outline_for({.grid = {4, 1, 1}, .inputs = {row, row, row}}, {{Element::i32}}));
    const auto read = [&](std::uint32_t input) { return term(b, b.read(input, {b.cell(0)})); };
    b.emit(0, 0, formula(read(0), read(1), read(2)).to(Type::i32).value);
    return [&device, kernel = std::move(b).finish()] { return device.compile(kernel); };
  };
  EXPECT_THAT(compiling([](Term a, Term b, Term) { return a.to(Type::i64) * b.to(Type::i64) >> 32; }), declined("i64"));
  ir::Builder widening({.outputs = {{Element::i64}}});
  widening.outline().grid[0] = ir::Bounds::exactly(3);
  widening.emit(0, 0, widening.convert(Type::i64, widening.cell(0)));
  const ir::Kernel only_widens = std::move(widening).finish();
  EXPECT_THAT([&] { return device.compile(only_widens); }, declined("i64"));
  EXPECT_THAT(compiling([](Term a, Term, Term) { return a.to(Type::f64) * 0.1; }), declined("f64"));
  EXPECT_THAT(compiling([](Term a, Term b, Term c) { return a + b + c; }), declined(too_many));
  EXPECT_NO_THROW(compiling([](Term a, Term, Term c) { return a + c; })());
  EXPECT_THAT(compiling([](Term a, Term b, Term) {
                const std::uint32_t array = a.builder->add_slot({Type::i32, 17});
                a.builder->store(array, a.value, b.value);
                return a.with(a.builder->load(array, b.value));
              }),
              declined("68 bytes of local arrays"));
  EXPECT_NO_THROW(std::ignore = device.allocate(Element::f32, 250));
  EXPECT_THAT([&] { return device.allocate(Element::f32, 251); }, declined("1000 bytes"));
  EXPECT_THAT([&] { return device.allocate(Element::u32, UINT64_MAX / 2); }, declined("1000 bytes"));
}

}  // namespace polykern::test
