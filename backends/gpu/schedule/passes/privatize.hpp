// Privatisation. The atomics that only accumulate are first combined within a group, which then changes each element
// of the input once. One whose element is the same for all of an invocation's cells needs only a variable:
//
//   atomic add in0, 0, %v      =>      $0 += %v
//                                      ...
//                                      join the lanes of $0;  if (%lane == 0) atomic add in0, 0, $0
//
// The others go to copies of the input in shared memory, several if it is small, so that neighbours seldom collide:
//
//                                      clear $1;  barrier
//   atomic add in0, %i, %v     =>      atomic_shared add $1[4 %i + %lane % 4], %v
//                                      barrier;  for each %i: atomic add in0, %i, ($1[4 %i] + ... + $1[4 %i + 3])
//
// Of an input whose size is given at launch, the copy holds as many of the first elements as it has room for.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "backends/gpu/schedule/schedule.hpp"
#include "ir/analysis/dependence.hpp"

namespace polykern::gpu {

/// The axes that an atomic's element depends on; all of them, if it may move from one iteration to the next.
ir::Axes axes_of_element(const ir::Instruction& atomic, const ir::Dependence& dependence);

/// The entries that a group's copies of an input would have together; 0 if none is worth making in so many bytes.
std::uint32_t private_entries(const ir::Input& input, std::uint64_t bytes);

class Privatizer {
 public:
  /// For a cell kernel, and a schedule that has been fitted to it.
  Privatizer(const ir::Kernel& kernel, const Schedule& schedule, const DeviceModel& device);

  /// The cell kernel, with two more outputs for each variable: which element it stands for, and the cell's part of it.
  [[nodiscard]] const ir::Kernel& cells() const { return cells_; }
  /// Takes `cells()` once it is scheduled and its arithmetic is legal.
  [[nodiscard]] ir::Kernel join(const ir::Kernel& scheduled) const;
  /// For the log.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  class CellWriter;
  class GroupWriter;

  struct Variable {
    std::uint32_t input = 0;
    ir::Atomic what{};
    std::uint32_t lanes = 1;  ///< The invocations in a row that have the same element.
  };
  struct Copies {
    ir::Atomic what{};
    std::uint32_t entries = 0;
  };

  DeviceModel device_;
  std::vector<Variable> variables_;
  std::map<std::uint32_t, Copies> copies_;  ///< By input.
  ir::Kernel cells_;
};

}  // namespace polykern::gpu
