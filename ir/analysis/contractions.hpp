// Finds the kernels that are matrix products in disguise. In a contraction, a nest of loops reads two operands. One is
// the same all along some of the cell's digits, which make the product's rows, and the other along others, which make
// its columns. The remaining digits number independent products.
//
//   for %c { for %j { for %i {
//     %a = read in0[%c, (add %y, %j), (add %x, %i)]       the columns are x and y
//     %w = read in1[%z, %c, %j, %i]                       the rows are z
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/analysis/loop_nests.hpp"

namespace polykern::ir {

/// It holds pointers into the kernel.
struct Contraction {
  std::vector<NestLevel> nest{};  ///< In the order in which the levels had best run, from the outermost.
  std::int64_t columns = 1;
  std::int64_t rows = 1;
  std::int64_t layers = 1;  ///< The independent products.
  /// Whether the layers' digits lie between those of the columns and the rows, as groups of channels do in a pixel.
  bool interleaved = false;
  /// Whether it is a matrix product as it stands: with one loop, with its columns along x, and with rows along y.
  bool is_plain = false;
};

/// For a cell kernel as `promote_slots` leaves it. A product that is too small to gain by tiles does not count.
std::optional<Contraction> find_contraction(const Kernel& kernel);

}  // namespace polykern::ir
