// The base of the emitters for ordinary languages, in which one loop runs the cells one after another.
#pragma once

#include <cstddef>
#include <string>

#include "ir/emit/emitter.hpp"

namespace polykern::core {

/// For a kernel whose accesses are flat. The code around it must define `in0`, `scalar0`, `out0` and so on, and those
/// of `in0_size0` and `cells_x` that are not fixed.
class SequentialEmitter : public ir::Emitter {
 public:
  using Emitter::Emitter;

 protected:
  /// An operation that only computes, on operands of the type `from`.
  virtual std::string computed(ir::Op op, const ir::OperandTexts& operands, ir::Type from, ir::Type result) = 0;
  /// A value as an element of this type would hold it.
  virtual std::string stored(ir::Element element, const std::string& value) = 0;
  [[nodiscard]] virtual std::string same_bits(const std::string& one, const std::string& other) const = 0;
  /// What stands before the name of a new variable.
  [[nodiscard]] virtual std::string variable(ir::Type type) const = 0;
  /// Writes what makes a local array, once for all cells, and what sets it to zeros for each.
  virtual void make_array(std::size_t index, const ir::Slot& slot) = 0;
  virtual void clear_array(std::size_t index, const ir::Slot& slot) = 0;
  /// Writes the definition of the value that an atomic gives, which may have no use.
  virtual void define_old_value(ir::Value old, std::string_view text) { define(old, text); }
  [[nodiscard]] virtual std::string zero(ir::Type /*type*/) const { return "0"; }

  std::string expression(const ir::Instruction& instruction, const ir::OperandTexts& operands) override;
  /// Knows all but `for_` and `fail`.
  void write(const ir::Instruction& instruction, const ir::OperandTexts& operands) override;

  /// The local arrays, and the loops over the cells.
  void write_cells();
  /// The number of cells on an axis: a literal or a name.
  [[nodiscard]] std::string grid(std::size_t axis) const;

 private:
  void write_atomic(const ir::Instruction& atomic, const ir::OperandTexts& operands);
};

}  // namespace polykern::core
