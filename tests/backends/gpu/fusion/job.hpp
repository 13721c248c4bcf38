// A few JavaScript kernels that feed each other, as a program and its data.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/program/program.hpp"
#include "tests/backends/support/plugin_device.hpp"

namespace polykern::test {

/// Each name is one letter. The body sees every tensor so far, and x, y and z.
struct JobStep {
  char result = 'r';
  std::vector<std::int64_t> shape{};  ///< Of the grid, outermost first.
  std::string body{};
  ir::Element element = ir::Element::f32;
  bool relaxed = true;
};

struct FusionJob {
  std::string name{};
  std::map<char, std::vector<std::int64_t>> inputs{};
  std::vector<JobStep> steps{};
  std::string outputs = "r";
  std::set<std::int64_t> varying{};  ///< The sizes that are given at launch.
};

class LoweredJob {
 public:
  explicit LoweredJob(const FusionJob& job);

  ir::Program program;

  /// The outputs' values, from the interpreter. The inputs hold small whole numbers, so sums are exact in any order.
  [[nodiscard]] std::vector<std::vector<double>> one_by_one() const;
  [[nodiscard]] std::vector<std::vector<double>> fused(const ir::Kernel& launch) const;

 private:
  ir::ScalarId size_id(std::int64_t size);
  ir::TensorId add_tensor(char name, ir::Element element, const std::vector<std::int64_t>& shape);
  void add_stage(const JobStep& step);
  [[nodiscard]] Array array_for(ir::TensorId tensor) const;
  [[nodiscard]] ir::Coordinates grid_of(const ir::Stage& stage) const;

  std::set<std::int64_t> varying_;
  std::vector<std::int64_t> sizes_;  ///< The value of each scalar.
  std::map<char, ir::TensorId> names_;
};

}  // namespace polykern::test
