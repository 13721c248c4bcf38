// Writes a legalised kernel as GLSL statements, one for each instruction.
#pragma once

#include <string>
#include <vector>

#include "backends/common/backend.hpp"
#include "ir/kernel.hpp"

namespace polykern::glsl {

/// How one kind of shader reaches what lies outside the cell.
class Flavor : public backend::Object {
 public:
  /// An expression for a `cell`, `grid`, `length` or `scalar`.
  virtual std::string parameter(const ir::Instruction& instruction) = 0;
  /// An expression for an element that exists.
  virtual std::string fetch(std::uint32_t input, const std::string& offset) = 0;
  /// Statements.
  virtual std::string put(std::uint32_t output, const std::string& offset, const std::string& value) = 0;
  virtual std::string fail(ir::Failure failure) = 0;
  /// For an `atomic_at` whose element exists: an expression, with the effect. By default it declines.
  virtual std::string atomic(const ir::Instruction& instruction, const std::vector<std::string>& operands);
  /// For an operation that only scheduled kernels have, or an access to a shared slot: an expression if it has a
  /// result, and otherwise a statement. By default it declines.
  virtual std::string scheduled(const ir::Instruction& instruction, const std::vector<std::string>& operands);
};

/// The user's GLSL, if the kernel calls it. It goes before the shader's own declarations, and so cannot reach them.
std::string native_functions(const ir::Kernel& kernel);

/// The inside of `main`. Every float is `precise`, which forbids the driver to fuse, reorder or assume finite values.
std::string write_body(const ir::Kernel& kernel, Flavor& flavor);

}  // namespace polykern::glsl
