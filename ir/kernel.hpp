// A kernel in the IR: structured SSA without phis. Mutable state lives in slots, control flow in nested regions.
#pragma once

#include <array>
#include <cassert>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "ir/opcode.hpp"
#include "ir/type.hpp"

namespace polykern::ir {

/// IR that breaks the rules, or bytes that are not IR.
class InvalidKernel : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The result of an instruction. It is visible from there to the end of the region, nested regions included.
struct Value {
  std::uint32_t id = 0;
  Type type = Type::none;

  explicit operator bool() const { return type != Type::none; }
  bool operator==(const Value&) const = default;
};

/// A place in the user's text. Lines and columns count from 1; line 0 is no place.
struct Position {
  std::uint32_t source = 0;  ///< 0 for the kernel's own text, then its separately given functions in order.
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  bool operator==(const Position&) const = default;
};

/// Why `Op::fail` fails a call.
enum class Failure : std::uint8_t {
  mistake = 1,         ///< A `Mistake` in the kernel. Any backend would say the same.
  loop_cut_short = 2,  ///< The driver ended a loop early. Another backend may do better.
  too_large = 3,       ///< A number outgrew the form that this kernel holds it in. Another form or backend may hold it.
};

/// Saved kernels hold these numbers.
enum class Mistake : std::uint8_t {
  loop_limit,    ///< A loop would pass the user's `loop_max_iterations`.
  endless_loop,  ///< A loop has run once, and nothing can end it.
  array_grows,   ///< A local array is written past its end.
};

/// Every failure. Of several in one call, the first in this list is reported, since it may have caused the others.
inline constexpr std::array kFailures{Failure::too_large, Failure::loop_cut_short, Failure::mistake};

/// What `Op::atomic` does to an element, in one step. All but `store` give the value that it had, and all but `load`
/// take a value of its `value_type`, which an 8- or 16-bit element first wraps. Saved kernels hold these numbers.
enum class Atomic : std::uint8_t {
  load,
  store,
  exchange,
  compare_exchange,  ///< Takes the expected value first, and stores the second if the element has the same bits.
  add,               ///< This and the rest combine the element with the value, as the `Op` of that name does.
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
};

struct Instruction;
using Region = std::vector<Instruction>;

using Label = std::uint32_t;

/// Read what an instruction names and carries through its accessors, which check that the operation has such a thing.
struct Instruction {
  Op op = Op::constant;
  Value result{};
  std::vector<Value> operands{};
  std::uint32_t target = 0;     ///< Stores what it names.
  std::uint64_t immediate = 0;  ///< Stores the number that it carries.
  std::vector<Region> regions{};
  Position position{};

  [[nodiscard]] bool is(Trait trait) const { return info(op).is(trait); }
  [[nodiscard]] bool names(Names kind) const { return info(op).names == kind; }

  [[nodiscard]] std::uint32_t input() const { return named(Names::input); }
  [[nodiscard]] std::uint32_t output() const { return named(Names::output); }
  [[nodiscard]] std::uint32_t scalar() const { return named(Names::scalar); }
  [[nodiscard]] std::uint32_t slot() const { return named(Names::slot); }
  [[nodiscard]] Label label() const { return named(Names::label); }
  [[nodiscard]] std::uint32_t function() const { return named(Names::function); }
  [[nodiscard]] Failure failure() const { return static_cast<Failure>(named(Names::failure)); }
  [[nodiscard]] std::uint32_t axis() const { return op == Op::length ? small_number() : named(Names::axis); }

  void set_input(std::uint32_t input) { rename(Names::input, input); }
  void set_scalar(std::uint32_t scalar) { rename(Names::scalar, scalar); }
  void set_slot(std::uint32_t slot) { rename(Names::slot, slot); }
  void set_label(Label label) { rename(Names::label, label); }
  void set_failure(Failure failure) { rename(Names::failure, static_cast<std::uint32_t>(failure)); }

  [[nodiscard]] Constant constant() const { return {result.type, carried(op == Op::constant)}; }
  [[nodiscard]] std::int64_t step() const { return static_cast<std::int64_t>(carried(op == Op::for_)); }
  [[nodiscard]] Mistake mistake() const { return static_cast<Mistake>(carried(is_mistake())); }
  [[nodiscard]] bool is_mistake() const { return op == Op::fail && failure() == Failure::mistake; }
  [[nodiscard]] Atomic atomic() const {
    return static_cast<Atomic>(carried(op == Op::atomic || op == Op::atomic_at || op == Op::atomic_shared));
  }
  [[nodiscard]] std::uint32_t component() const {
    assert(op == Op::emit || op == Op::part);
    return small_number();
  }
  [[nodiscard]] std::uint32_t width() const {
    assert(is(Trait::wide));
    return result ? small_number() : static_cast<std::uint32_t>(operands.size() - (names(Names::input) ? 2 : 1));
  }

  /// How many operands, from the first, are indices.
  [[nodiscard]] std::size_t index_count() const {
    if (op == Op::store) return operands.size() - 1;
    return op == Op::load || op == Op::read ? operands.size() : 0;
  }
  /// Whether an index is known to be in range.
  [[nodiscard]] bool in_range(std::size_t index) const { return ((carried(is(Trait::indexed)) >> index) & 1U) != 0; }
  void set_in_range(std::size_t index) { immediate = carried(is(Trait::indexed)) | std::uint64_t{1} << index; }
  /// For an instruction that moves away from the branches that proved its indices.
  void forget_ranges() { immediate = is(Trait::indexed) ? 0 : immediate; }

  /// Whether a float `min` or `max` may give any number for a NaN, because its result is then not used.
  [[nodiscard]] bool ignores_nan() const { return carried(op == Op::min || op == Op::max) != 0; }
  void set_ignores_nan() { immediate = carried(op == Op::min || op == Op::max) | 1U; }

  bool operator==(const Instruction&) const = default;

 private:
  [[nodiscard]] std::uint32_t named([[maybe_unused]] Names kind) const {
    assert(names(kind));
    return target;
  }
  void rename([[maybe_unused]] Names kind, std::uint32_t number) {
    assert(names(kind));
    target = number;
  }
  [[nodiscard]] std::uint64_t carried([[maybe_unused]] bool carries) const {
    assert(carries);
    return immediate;
  }
  [[nodiscard]] std::uint32_t small_number() const { return static_cast<std::uint32_t>(immediate); }
};

inline constexpr std::size_t kMaxRank = 5;
inline constexpr std::int64_t kMaxAxis = INT32_MAX;
inline constexpr std::size_t kMaxNesting = 2000;        ///< Regions within regions.
inline constexpr std::uint32_t kMaxValues = 1U << 24U;  ///< Labels too.
inline constexpr std::uint32_t kMaxComponents = 1U << 16U;

/// A row-major tensor that the kernel reads, or changes with `Op::atomic`. No input overlaps an output, and one that is
/// changed overlaps no other input.
struct Input {
  Element element = Element::f32;
  std::vector<Bounds> shape{};  ///< Outermost first.

  bool operator==(const Input&) const = default;
};

/// A number or boolean given at each launch.
struct Scalar {
  Type type = Type::f32;
  Bounds bounds{};  ///< For integer types only.

  bool operator==(const Scalar&) const = default;
};

/// A tensor that the kernel fills, laid out as [z][y][x][component].
struct Output {
  Element element = Element::f32;
  std::vector<std::uint32_t> cell_shape{};  ///< Empty for a number, {3} for a vector, {2, 2} for a matrix.
  /// It is laid out as [y][z][x][component]. Only `as_matrix_product` asks for that, within a backend. It is not saved.
  bool interleaved = false;

  [[nodiscard]] std::uint32_t components() const;
  bool operator==(const Output&) const = default;
};

/// The axes of the grid, from the one that is outermost in the output.
inline std::array<std::uint32_t, 3> axes_of(const Output& output) {
  return output.interleaved ? std::array{1U, 2U, 0U} : std::array{2U, 1U, 0U};
}

/// A variable or an array that is private to a cell. It starts as zeros.
struct Slot {
  Type type = Type::f32;
  std::uint32_t length = 0;            ///< 0 for a variable.
  std::vector<std::uint64_t> table{};  ///< If not empty, the bits of each element of an array that is never stored to.
  bool shared = false;                 ///< In a scheduled kernel: one array for the whole group, undefined at first.

  bool operator==(const Slot&) const = default;
};

/// How a scheduled kernel runs. The grid is cut into tiles, and for each tile a group of invocations runs the body.
/// Between them they `put` each result of the tile's cells once.
struct Group {
  std::uint32_t invocations = 0;  ///< 0 in a cell kernel.
  std::array<std::uint32_t, 3> tile{1, 1, 1};

  bool operator==(const Group&) const = default;
};

/// How a backend that keeps tensors in textures should hold this kernel's floats. It changes no result.
enum class FloatStorage : std::uint8_t {
  automatic,
  bytes,   ///< Packed in RGBA8, where the backend can do that: gpu.js's `precision: "unsigned"`.
  floats,  ///< In float textures, where the device has them: `precision: "single"`.
};

/// What one cell is. But for `native_source`, it holds no text of the user's, so none can reach generated code.
struct Kernel {
  std::array<Bounds, 3> grid{Bounds::exactly(1), Bounds::exactly(1), Bounds::exactly(1)};  ///< x, y, z.
  std::vector<Input> inputs{};
  std::vector<Scalar> scalars{};
  std::vector<Output> outputs{};  ///< None, if the kernel only changes its inputs.
  std::vector<Slot> slots{};
  /// Emits every component of every output exactly once, outside any nested region.
  Region body{};
  std::uint32_t value_count = 0;  ///< Every value's id is below it.
  std::uint32_t label_count = 0;  ///< Every label is below it.
  /// Allows fusing an f32 multiply with an add, reordering an f32 sum over a loop, and `rsqrt` for `1 / sqrt`.
  /// Arithmetic in f64 is never fused or reordered, and no value is ever assumed to be finite.
  bool relaxed = true;
  /// Makes the interpreter fail on the first access out of range. Other backends ignore it.
  bool report_out_of_range = false;
  FloatStorage float_storage = FloatStorage::automatic;
  /// Asks for four floats a texel: gpu.js's `optimizeFloatMemory`.
  bool dense_textures = false;
  Group group{};
  /// GLSL that the user wrote, and the functions through which `Op::native` calls it.
  std::string native_source{};
  /// In a draft: fractions are f64. It is not saved.
  bool doubles = false;

  [[nodiscard]] bool scheduled() const { return group.invocations > 0; }
  bool operator==(const Kernel&) const = default;
};

/// Calls `visit` on every instruction in program order, each before those nested in it.
template <typename AnyRegion, typename Visit>
void walk(AnyRegion& region, Visit&& visit) {
  for (auto& instruction : region) {
    visit(instruction);
    for (auto& nested : instruction.regions) walk(nested, visit);
  }
}

/// Whether a region holds, at any depth, a `break_` or `continue_` (as `jump` says) that names this label.
bool jumps_to(const Region& region, Op jump, Label label);

/// Nested instructions count too.
std::size_t instruction_count(const Region& region);

/// Whether control can reach the end of a region, going by its structure alone.
bool falls_through(const Region& region);

/// The instruction that defines each value, by id; null for an unused id. The pointers are into `kernel`.
std::vector<const Instruction*> definitions(const Kernel& kernel);

/// Counted or not.
inline bool is_loop(const Instruction& instruction) { return instruction.is(Trait::loop); }

}  // namespace polykern::ir
