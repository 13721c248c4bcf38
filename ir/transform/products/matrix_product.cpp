#include "ir/transform/products/matrix_product.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/contractions.hpp"
#include "ir/analysis/recomputable.hpp"
#include "ir/transform/products/passes.hpp"
#include "ir/transform/recombine.hpp"
#include "ir/transform/simplify/branches_to_selects.hpp"
#include "ir/transform/simplify/passes.hpp"
#include "ir/verify.hpp"

namespace polykern::ir {
namespace {

/// A test of indices holds nearly everywhere, so it saves little. A test of data may save much, and stays.
Kernel without_branches_on_indices(const Kernel& kernel) {
  const Instruction& loop = *std::ranges::find_if(kernel.body, is_loop);
  const Dependence dependence(kernel);
  const Recomputable recomputable(kernel, &loop);
  return branches_to_selects_if(kernel, [&](const Instruction& branch) {
    const std::vector<const Instruction*> slice = recomputable.slice(branch.operands[0]);
    return dependence.encloses(loop, branch) && !slice.empty() &&
           std::ranges::count(slice, Op::read, &Instruction::op) == 0;
  });
}

}  // namespace

std::optional<Kernel> as_matrix_product(const Kernel& kernel) {
  const std::optional<Contraction> found = find_contraction(kernel);
  if (!found || (found->is_plain && found->rows == kernel.grid[1].high)) return std::nullopt;
  Kernel product = promote_slots(without_branches_on_indices(recombine_sums(collapse_loops(kernel, found->nest))));
  product = promote_slots(
      mask_operands(remove_dead(regrid(product, {found->columns, found->rows, found->layers}, found->interleaved))));
  product = remove_dead(use_ranges(hoist(product)));
  verify(product, Form::structured);
  return product;
}

std::string describe_product(const Kernel& product) {
  const auto& [columns, rows, layers] = product.grid;
  const std::string count = layers.high > 1 ? fmt::format("{} products", layers.high) : "a product";
  return fmt::format("{} of {} rows and {} columns", count, rows.high, columns.high);
}

}  // namespace polykern::ir
