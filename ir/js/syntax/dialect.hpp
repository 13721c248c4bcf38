// What the dialect of gpu.js must know of a kernel's settings. docs/language.md lists its rules.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/type.hpp"

namespace polykern::ir::js {

/// What one of gpu.js's type names says about a value.
struct DeclaredType {
  bool integer = false;
  /// It is an `Input`, which every mode of gpu.js reads by its offset alone.
  bool flat = false;
  /// It is a texture or an image, of which gpu.js can only read single cells, and never a row.
  bool texels = false;
  /// The shape of the value, or of each of its cells, if that is a vector or a matrix.
  std::vector<std::uint32_t> cell{};
};

struct FunctionTypes {
  /// Each with its parameter's name, or with none if it goes by position.
  std::vector<std::pair<std::string, DeclaredType>> parameters{};
  DeclaredType result{};

  [[nodiscard]] DeclaredType of_parameter(std::size_t position, std::string_view name) const {
    DeclaredType found;
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      const auto& [declared, type] = parameters[index];
      if (declared.empty() ? index == position : declared == name) found = type;
    }
    return found;
  }
};

struct GpuJsDialect {
  FunctionTypes kernel{};
  /// Of `Sources::functions`, followed by `spare_functions`.
  std::vector<FunctionTypes> helpers{};
  /// Every constant, even one without a declared type.
  std::map<std::string, DeclaredType, std::less<>> constants{};
  /// Of each output that declares none.
  Element result = Element::f32;
  bool dynamic_output = false;
  /// A colour is cut down to a multiple of one over this, before it is rounded to a byte.
  std::uint32_t color_steps = 0;
};

}  // namespace polykern::ir::js
