// Builds a kernel's body in program order.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// Whether the indices of a new access are known to be in range.
enum class Indices : std::uint8_t { checked, in_range };

/// Appends instructions to the innermost open region. It folds constants, applies identities that hold for every
/// operand, reuses an equal pure value that is visible, and drops whatever follows a break or continue.
/// Constants go to the top of the body, so they are visible everywhere.
class Builder {
 public:
  /// Starts an empty body, with the interface, slots and flags of `outline`.
  explicit Builder(const Kernel& outline);
  Kernel finish() &&;

  /// The kernel so far, without its body.
  Kernel& outline() { return kernel_; }
  std::uint32_t add_slot(Slot slot);

  /// The position that new instructions get.
  [[nodiscard]] Position position() const { return position_; }
  void set_position(Position position) { position_ = position; }

  Value constant(Constant value);
  Value constant(Type type, double value) { return constant(Constant::of(type, value)); }
  Value boolean(bool value) { return constant(Type::boolean, value ? 1 : 0); }
  Value i32(std::int32_t value) { return constant(Type::i32, value); }
  Value u32(std::uint32_t value) { return constant(Type::u32, value); }
  Value f32(float value) { return constant(Type::f32, static_cast<double>(value)); }

  Value cell(std::uint32_t axis);
  Value grid(std::uint32_t axis);
  Value length(std::uint32_t input, std::size_t axis);
  Value scalar(std::uint32_t index);

  /// An operation whose result type follows from its operands.
  Value apply(Op op, std::vector<Value> operands);
  /// `convert`, `wrap` or `bitcast`.
  Value cast(Op op, Type type, Value operand);
  Value convert(Type type, Value operand) { return cast(Op::convert, type, operand); }
  Value select(Value condition, Value if_true, Value if_false);

  Value load(std::uint32_t slot, Value index = {}, Indices known = Indices::checked);
  void store(std::uint32_t slot, Value value) { store(slot, {}, value); }
  void store(std::uint32_t slot, Value index, Value value, Indices known = Indices::checked);
  Value read(std::uint32_t input, std::vector<Value> indices, Indices known = Indices::checked);
  /// Gives the element's old value, or none for `Atomic::store`.
  Value atomic(Atomic what, std::uint32_t input, std::vector<Value> indices, const std::vector<Value>& arguments = {});
  void emit(std::uint32_t output, std::uint32_t component, Value value);
  Value native(std::uint32_t function, std::vector<Value> arguments);
  void fail(Failure failure);
  void fail(Mistake mistake);

  Value fetch(std::uint32_t input, Value offset, Value valid);
  void put(std::uint32_t output, Value offset, Value value);
  /// `operands` are the offset, whether it is valid, and the arguments.
  Value atomic_at(Atomic what, std::uint32_t input, std::vector<Value> operands);

  Value group(std::uint32_t axis);
  Value invocation();
  void barrier();
  /// The wide form of a `fetch` or a `load`, and one element of it.
  Value wide_read(Instruction first, std::uint32_t width);
  Value part(Value wide, std::uint32_t component);

  void if_(Value condition, const std::function<void()>& then, const std::function<void()>& otherwise = {});
  void for_(Value begin, Value end, std::int64_t step, const std::function<void(Value counter, Label)>& body);
  void loop(const std::function<void(Label)>& body);
  void block(const std::function<void(Label)>& body);
  void break_(Label label);
  void continue_(Label label);

  /// Any instruction without regions. Only the type of its `result` counts; its position is the current one.
  Value append(Instruction instruction);

  /// Whether control can arrive where the next instruction would go.
  [[nodiscard]] bool reachable() const { return open_.back().reachable; }
  [[nodiscard]] std::optional<Constant> constant_of(Value value) const;
  /// The instruction that made a value, without its regions.
  [[nodiscard]] const Instruction& definition(Value value) const { return definitions_[value.id]; }

 private:
  using Key = std::tuple<Op, Type, std::uint32_t, std::uint64_t, std::vector<std::uint32_t>>;
  struct OpenRegion {
    Region instructions{};
    std::vector<Key> shared{};
    bool reachable = true;
  };

  /// A simpler value that equals the computing instruction's result, or none. Constants are on the right by now.
  Value apply_identities(const Instruction& instruction);
  Value append_access(Instruction access, Indices known);
  Value append_atomic(Op op, Atomic what, std::uint32_t input, std::vector<Value> operands);
  Value define(Instruction& instruction);
  Label new_label();
  /// Builds a nested region, and says whether its end is reachable.
  bool nest(Instruction& owner, const std::function<void()>& body);
  void place(Instruction instruction, bool continues);

  Kernel kernel_;
  Position position_;
  Region constants_;
  std::vector<OpenRegion> open_;
  std::deque<Instruction> definitions_;  ///< A deque, so that references to them last.
  std::vector<bool> left_by_break_;
  std::map<Key, Value> available_;  ///< The pure values that are visible where the next instruction goes.
};

}  // namespace polykern::ir
