// What a kernel is made from: JavaScript text, or IR that was traced, loaded or fused.
#pragma once

#include <string>
#include <vector>

#include "ir/signature.hpp"

namespace polykern::core {

struct Parameter {
  std::string name{};
  /// A `float` or `double` that is whole is passed as a whole number.
  bool prefers_whole = false;
  /// The type that a number is converted to; none if the kernel follows its argument.
  ir::Type scalar = ir::Type::none;
  /// Whether a whole number may round in that, as a fraction does.
  bool rounds = false;
};

/// It does not change once it is shared.
class Source {
 public:
  virtual ~Source() = default;

  /// The cell kernel, as `js::Program::compile` lays it out. If it calls native functions that all have portable
  /// bodies, a second one follows with those in their place. Throws `InvalidError`.
  [[nodiscard]] virtual std::vector<ir::Kernel> forms(const ir::Signature& signature) const = 0;
  /// Throws the error for a problem at a place, if the place can be shown.
  virtual void refuse(ir::Position position, const std::string& problem) const = 0;
  /// Whether its own types are f64, so that every call has double precision.
  [[nodiscard]] virtual bool has_doubles() const { return false; }

  std::vector<Parameter> parameters;
  std::size_t required_arguments = 0;
  /// In the order of the outputs that follow the result.
  std::vector<std::string> map_names;
  std::vector<std::string> live_values;
  bool graphical = false;
};

}  // namespace polykern::core
