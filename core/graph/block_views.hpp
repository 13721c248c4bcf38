// Gives a block's stages the bases of the views that they read.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "core/graph/block_numbers.hpp"
#include "ir/transform/read_through_views.hpp"

namespace polykern::core {

class BlockViews {
 public:
  BlockViews(Block& block, BlockNumbers& numbers) : block_(block), numbers_(numbers) {}

  /// Notes a view among the inputs of a recorded call, whose stage is not yet in the program, before the numbers are
  /// chosen. `base` is the program's tensor for the view's base, in any shape.
  void add(const ir::Stage& stage, const Variant& reader, std::uint32_t input, const ViewedValue& view,
           ir::TensorId base);
  /// After they are chosen. If the stage has views, it is then no longer the call that was recorded.
  void read_bases(ir::Stage& stage, ir::KernelTable& kernels);

 private:
  struct StageView {
    std::uint32_t input = 0;
    const ViewedValue* view = nullptr;
    ir::TensorId base = 0;
    std::vector<const BlockNumbers::Rivals*> starts{};
  };

  ir::TensorId in_shape(ir::TensorId tensor, const Shape& shape);
  ir::ScalarId scalar_for(const ir::ViewedInput::Number& number, const ViewedValue& view);

  Block& block_;
  BlockNumbers& numbers_;
  std::map<std::uint32_t, std::vector<StageView>> views_;  ///< By origin.
  /// By the input that reads them, and the axis of the base.
  std::map<std::tuple<const Variant*, std::uint32_t, std::size_t>, BlockNumbers::Rivals> starts_;
};

}  // namespace polykern::core
