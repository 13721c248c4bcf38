#include "ir/fusion/fuse.hpp"

#include "ir/fusion/passes.hpp"

namespace polykern::ir {

Program fuse(Program program, const FusionTarget& target, KernelTable& kernels) {
  program = share_stages(drop_unit_axes(std::move(program), kernels));
  program = share_stages(read_through_reshapes(std::move(program), kernels));
  program = share_stages(hoist_reshapes(std::move(program), kernels));
  program = share_stages(tabulate_columns(std::move(program), target, kernels));
  program = inline_stages(std::move(program), target, kernels);
  // Sharing joins the copies that were not inlined again.
  if (std::optional<Program> copied = copy_cheap_stages(program, kernels))
    program = share_stages(inline_stages(std::move(*copied), target, kernels));
  Program fused = group_stages(program, target);
  // A slab that is one layer thick may still be too large, and is then cut along its next axis.
  for (int axis = 0; axis < 3; ++axis) {
    std::optional<Program> slabs = cut_into_slabs(std::move(program), fused, kernels);
    if (!slabs) break;
    program = share_stages(drop_unit_axes(std::move(*slabs), kernels));
    fused = group_stages(program, target);
  }
  verify(fused);
  return fused;
}

}  // namespace polykern::ir
