// A tensor on the host, for giving to a kernel and for holding its results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::test {

using ir::kElements;

struct Array {
  ir::Element element = ir::Element::f32;
  std::vector<std::int64_t> shape{};
  std::vector<std::byte> bytes{};

  /// A row of these values.
  static Array of(ir::Element element, const std::vector<double>& values);
  /// Whole numbers from -100 to 100 in no simple order, wrapped if the element has no sign.
  static Array mixed(ir::Element element, std::vector<std::int64_t> shape);

  [[nodiscard]] std::size_t count() const { return bytes.size() / ir::size_of(element); }
  [[nodiscard]] double at(std::size_t index) const;
  [[nodiscard]] std::vector<double> values() const;
  /// A kernel's input of exactly this shape.
  [[nodiscard]] ir::Input declared() const;
};

}  // namespace polykern::test
