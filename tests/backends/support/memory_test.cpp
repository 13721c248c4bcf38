// Inputs, outputs, scalars and local arrays, at sizes that leave remainders.
#include "ir/builder.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using ir::Op;
using ir::Type;
using ir::Value;

Value plus(ir::Builder& b, Value value, std::int32_t amount) { return b.apply(Op::add, {value, b.i32(amount)}); }
Value times(ir::Builder& b, Value value, std::int32_t factor) { return b.apply(Op::mul, {value, b.i32(factor)}); }
Value modulo(ir::Builder& b, Value value, std::int32_t divisor) { return b.apply(Op::rem, {value, b.i32(divisor)}); }

/// Indices that are shifted, reversed, strided, clamped, wrapped, the same along x, and scattered.
std::vector<Value> index_patterns(ir::Builder& b, std::int32_t length) {
  const Value x = b.cell(0);
  return {x,
          plus(b, x, -3),
          plus(b, times(b, x, -1), length - 1),
          plus(b, times(b, x, 2), -3),
          plus(b, times(b, x, 2), -2),
          plus(b, times(b, x, 3), 2),
          plus(b, times(b, x, -2), length + 4),
          times(b, x, 41),
          b.apply(Op::min, {b.apply(Op::max, {plus(b, x, -2), b.i32(0)}), b.i32(length - 9)}),
          modulo(b, plus(b, x, 200), length),
          b.apply(Op::div, {x, b.i32(150)}),
          plus(b, b.cell(1), -1),
          b.apply(Op::bit_xor, {x, b.i32(21)}),
          plus(b, x, INT32_MAX - 5)};
}

TEST_P(Backend, ReadsEveryElementTypeInEveryPatternAndZeroOutOfRange) {
  constexpr std::int32_t kLength = 301;
  for (const Element element : kElements) {
    if (!must_run(ir::value_type(element))) continue;
    const Call call{.grid = {kLength + 10, 3, 1}, .inputs = {Array::mixed(element, {2, kLength})}};
    ir::Builder b(outline_for(call, {}));
    const std::vector<Value> indices = index_patterns(b, kLength);
    b.outline().outputs = {{element, {static_cast<std::uint32_t>(indices.size())}}};
    for (std::uint32_t index = 0; index < indices.size(); ++index) {
      b.emit(0, index, b.read(0, {b.cell(1), indices[index]}));
    }
    EXPECT_TRUE(agrees(std::move(b).finish(), call));
  }
}

TEST_P(Backend, WritesSeveralOutputsOfEveryElementTypeWithComponents) {
  const Call call{.grid = {77, 3, 2}};
  for (const Element element : kElements) {
    if (!must_run(ir::value_type(element))) continue;
    for (const std::uint32_t count : {2U, 3U, 9U}) {
      ir::Builder b(outline_for(call, {{element}, {element, {count}}, {Element::u8, {2, 2}}}));
      const Value seed = b.apply(Op::add, {times(b, b.cell(0), -1777), b.apply(Op::shl, {b.cell(1), b.cell(2)})});
      for (std::uint32_t output = 0; output < 3; ++output) {
        const ir::Output declared = b.outline().outputs[output];
        for (std::uint32_t component = declared.components(); component-- > 0;) {
          const Value value = plus(b, seed, static_cast<std::int32_t>(component * 10 + output));
          b.emit(output, component, b.convert(ir::value_type(declared.element), value));
        }
      }
      EXPECT_TRUE(agrees(std::move(b).finish(), call));
    }
  }
}

/// Gives each cell its coordinates, the grid's size, and the sum of two neighbours in an input of the grid's shape.
ir::Kernel describing_cells(const ir::Kernel& outline) {
  ir::Builder b(outline);
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    b.emit(0, axis, b.apply(Op::add, {b.cell(axis), b.apply(Op::mul, {b.grid(axis), b.length(0, axis)})}));
  }
  const Value here = b.read(0, {b.cell(2), b.cell(1), b.cell(0)});
  b.emit(1, 0, b.apply(Op::add, {here, b.read(0, {b.cell(2), plus(b, b.cell(1), -1), plus(b, b.cell(0), 1)})}));
  return std::move(b).finish();
}

const std::vector<ir::Output> kDescriptions{{Element::i32, {3}}, {Element::f32}};
const std::vector<ir::Coordinates> kGrids{{1, 1, 1},   {7, 1, 1},   {8, 1, 1},     {33, 2, 1},
                                          {64, 3, 2},  {1, 100, 1}, {1, 1, 70},    {2, 3, 41},
                                          {3, 100, 5}, {17, 9, 4},  {1031, 37, 1}, {70001, 1, 1}};

Call call_over(ir::Coordinates grid) {
  return {.grid = grid, .inputs = {Array::mixed(Element::f32, {grid[2], grid[1], grid[0]})}};
}

TEST_P(Backend, CoversGridsOfEveryShape) {
  for (const ir::Coordinates& grid : kGrids) {
    const Call call = call_over(grid);
    EXPECT_TRUE(agrees(describing_cells(outline_for(call, kDescriptions)), call));
  }
}

TEST_P(Backend, OneProgramServesAllShapesAndEmptyInputs) {
  const ir::Kernel kernel = describing_cells(with_any_shape(outline_for(call_over({1, 1, 1}), kDescriptions)));
  const PluginDevice::Program program = device().compile(kernel);
  for (const ir::Coordinates& grid : kGrids) EXPECT_TRUE(agrees(program, kernel, call_over(grid)));
  EXPECT_TRUE(agrees(program, kernel, {.grid = {90, 2, 1}, .inputs = {Array::mixed(Element::f32, {1, 0, 90})}}));
}

TEST_P(Backend, ReadsInputsOfRankZeroAndFive) {
  const Call call{.grid = {40, 3, 2},
                  .inputs = {Array::mixed(Element::i16, {}), Array::mixed(Element::i16, {2, 3, 4, 39, 2})}};
  ir::Builder b(outline_for(call, {{Element::i32}}));
  const Value deep = b.read(1, {b.cell(2), b.cell(1), modulo(b, b.cell(0), 5), b.cell(0), b.i32(1)});
  b.emit(0, 0, b.apply(Op::sub, {deep, b.read(0, {})}));
  EXPECT_TRUE(agrees(std::move(b).finish(), call));
}

TEST_P(Backend, PassesScalarsOfEveryType) {
  Call call{.grid = {5, 1, 1}};
  ir::Kernel outline = outline_for(call, {});
  for (const auto& [type, value] : {std::pair{Type::boolean, 1.0},
                                    {Type::i32, -7},
                                    {Type::u32, 4e9},
                                    {Type::i64, -1e15},
                                    {Type::f32, 0.1},
                                    {Type::f64, 0.1}}) {
    if (!must_run(type)) continue;
    const auto whole = static_cast<std::int64_t>(value);
    outline.scalars.push_back({type, ir::is_integer(type) ? ir::Bounds{whole - 1, whole + 1} : ir::Bounds{}});
    call.scalars.push_back(ir::Constant::of(type, value).bits);
  }
  const auto count = static_cast<std::uint32_t>(call.scalars.size());
  outline.outputs = {{must_run(Type::f64) ? Element::f64 : Element::f32, {count}}};
  const Type widest = ir::value_type(outline.outputs[0].element);
  ir::Builder b(outline);
  b.emit(0, 0, b.select(b.scalar(0), b.constant(widest, 3), b.constant(widest, 4)));
  for (std::uint32_t index = 1; index < count; ++index) b.emit(0, index, b.convert(widest, b.scalar(index)));
  EXPECT_TRUE(agrees(std::move(b).finish(), call));
}

Value from_whole(ir::Builder& b, Type type, Value whole) {
  return type == Type::boolean ? b.apply(Op::lt, {modulo(b, whole, 3), b.i32(1)}) : b.convert(type, whole);
}

Value to_whole(ir::Builder& b, Value value) {
  return value.type == Type::boolean ? b.select(value, b.i32(1), b.i32(0)) : b.convert(Type::i32, value);
}

/// Stores here and there in a local array, some of it out of range, and then hashes a stretch of it.
ir::Kernel scattering(const Call& call, Type type, std::int32_t length) {
  ir::Builder b(outline_for(call, {{Element::i32, {2}}}));
  const std::uint32_t array = b.add_slot({type, static_cast<std::uint32_t>(length)});
  const std::uint32_t hash = b.add_slot({Type::i32});
  const Value x = b.cell(0);
  b.for_(b.i32(0), modulo(b, x, 7), 1, [&](Value iteration, ir::Label) {
    const Value back = modulo(b, b.apply(Op::mul, {x, iteration}), 13);
    b.store(array, b.apply(Op::sub, {b.i32(length + 1), back}), from_whole(b, type, b.apply(Op::add, {x, iteration})));
    b.store(array, plus(b, iteration, -1), from_whole(b, type, plus(b, x, 1000)));
  });
  b.for_(b.i32(length - 14), b.i32(length + 2), 1, [&](Value index, ir::Label) {
    b.store(hash, b.apply(Op::add, {times(b, b.load(hash), 31), to_whole(b, b.load(array, index))}));
  });
  b.emit(0, 0, b.load(hash));
  b.emit(0, 1, to_whole(b, b.load(array, plus(b, modulo(b, x, 9), -2))));
  return std::move(b).finish();
}

TEST_P(Backend, EachCellHasItsOwnLocalArrayThatStartsAsZeros) {
  const Call call{.grid = {150, 2, 1}};
  for (const Type type : {Type::boolean, Type::i32, Type::u32, Type::i64, Type::f32, Type::f64}) {
    if (!must_run(type)) continue;
    EXPECT_TRUE(agrees(scattering(call, type, 9), call));
  }
  EXPECT_TRUE(agrees(scattering(call, Type::f32, 1000), call));
}

TEST_P(Backend, LooksUpTablesOfEveryType) {
  const Call call{.grid = {70, 7, 1}};
  for (const Type type : {Type::boolean, Type::i32, Type::u32, Type::i64, Type::f32, Type::f64}) {
    if (!must_run(type)) continue;
    ir::Slot table{type, 5};
    for (const double value : {1, 0, 7, 100, 0}) table.table.push_back(ir::Constant::of(type, value).bits);
    ir::Builder b(outline_for(call, {{Element::i32, {2}}}));
    const std::uint32_t slot = b.add_slot(table);
    b.emit(0, 0, to_whole(b, b.load(slot, plus(b, modulo(b, b.cell(0), 8), -1))));
    b.emit(0, 1, to_whole(b, b.load(slot, b.cell(1))));
    EXPECT_TRUE(agrees(std::move(b).finish(), call));
  }
}

}  // namespace
}  // namespace polykern::test
