// Groups of stages for the tests, which are written in JavaScript and given straight to a plugin.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ir/program/program.hpp"
#include "tests/backends/support/plugin_device.hpp"

namespace polykern::test {

using Sizes = std::vector<std::int64_t>;

struct Step {
  /// The name of its result. With several, each component of the cell is an output of its own.
  std::string to{};
  std::string parameters{};  ///< Names of tensors.
  Sizes grid{};              ///< x first.
  std::string body{};
  ir::Element element = ir::Element::f32;
};

struct GroupSource {
  std::string name{};
  std::map<std::string, Sizes> inputs{};
  std::vector<Step> steps{};
  std::string also{};  ///< What it gives out besides the last step's results. Names are parted by spaces.
};

class Group {
 public:
  explicit Group(const GroupSource& source, bool dynamic_shapes = false);

  /// Why the device would not fuse it; empty if it would.
  [[nodiscard]] std::string refusal(const PluginDevice& device) const;
  [[nodiscard]] PluginDevice::Program compile(const PluginDevice& device) const;
  /// Every tensor by its id, as the interpreter gives it stage by stage. The inputs hold small whole numbers.
  [[nodiscard]] std::vector<Array> interpret() const;
  /// Launches it on these buffers, which are for the program's inputs and then its outputs.
  void launch(const PluginDevice& device, const PluginDevice::Program& compiled,
              const std::vector<PluginDevice::Buffer>& buffers) const;
  [[nodiscard]] Sizes shape_of(ir::TensorId tensor) const;

  ir::Program program;

 private:
  ir::ScalarId size(std::int64_t value, bool dynamic);
  ir::TensorId add_tensor(const std::string& name, ir::Tensor tensor);
  void add_stage(const Step& step, bool dynamic_shapes);
  [[nodiscard]] ir::Coordinates grid_of(const ir::Stage& stage) const;

  std::vector<std::uint64_t> scalars_;
  std::map<std::string, ir::TensorId> names_;
};

}  // namespace polykern::test
