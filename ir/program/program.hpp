// A whole job in the IR: stages that make tensors from other tensors.
//
//   t1[n]       = k0(t0)            the greatest of each row
//   t2[n]       = k1(t0, t1)        the sum of each row's exponentials
//   t3[n, 2048] = k2(t0, t1, t2)
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

using TensorId = std::uint32_t;
using ScalarId = std::uint32_t;

/// Sizes are among a program's scalars, so one program can serve many shapes. Sizes with one id are equal.
struct Tensor {
  Element element = Element::f32;
  std::vector<ScalarId> shape{};  ///< Outermost first.

  bool operator==(const Tensor&) const = default;
};

struct Program;

enum class StageKind : std::uint8_t {
  /// Runs its kernel on a grid. An output's shape is the grid's first axes, outermost first, and then the cell's shape.
  cells,
  reshape,  ///< Gives its one input's elements another shape, and moves none of them.
  group,    ///< Runs its parts as one launch, which the device's plugin schedules.
  opaque,   ///< Work that only the program's maker knows how to do, such as a sort, a loop or a call that may fail.
};

struct Stage {
  StageKind kind = StageKind::cells;
  /// A simplified cell kernel that cannot fail and changes no input. It declares the bounds of the sizes and the
  /// scalars that the stage gives it. Stages that do the same work share one.
  std::shared_ptr<const Kernel> kernel{};
  std::array<ScalarId, 3> grid{};  ///< x, y, z.
  std::vector<TensorId> inputs{};
  std::vector<ScalarId> scalars{};
  std::vector<TensorId> outputs{};
  /// The inputs that an opaque stage writes to. Nothing that reads one of them, in any shape, may move past it.
  std::vector<TensorId> changed{};
  /// The maker's number for the stage. A pass drops it from any stage that it changes.
  std::optional<std::uint32_t> origin{};
  /// What the stage was fused from. It has the stage's inputs, scalars and outputs, in their order.
  std::shared_ptr<const Program> parts{};

  bool operator==(const Stage&) const = default;
};

/// Each tensor is an input or the output of one stage, which comes before the stages that read it.
struct Program {
  std::vector<Scalar> scalars{};  ///< A launch gives a value for each, even if its bounds are fixed.
  std::vector<Tensor> tensors{};
  std::vector<TensorId> inputs{};
  std::vector<Stage> stages{};
  std::vector<TensorId> outputs{};
  /// For tests. Unless it is 0, the program is fused wherever that is valid, and this seeds the choice of how.
  std::uint64_t shuffle = 0;

  [[nodiscard]] Bounds size(ScalarId id) const { return scalars[id].bounds; }
  /// The tensor as a kernel declares it.
  [[nodiscard]] Input as_input(TensorId id) const;
  /// The most bytes that the tensor may have.
  [[nodiscard]] double most_bytes(TensorId id) const;

  bool operator==(const Program&) const = default;
};

/// How many of an output's axes are axes of the stage's grid. The last of those is x.
std::size_t grid_rank(const Program& program, const Stage& stage);

/// Which stages make and read each tensor, by their places in the program.
struct Uses {
  explicit Uses(const Program& program);

  std::vector<std::optional<std::size_t>> producer;  ///< None for an input of the program.
  std::vector<std::vector<std::size_t>> consumers;   ///< In rising order, and each once.
  std::vector<bool> is_output;                       ///< Of the program.
};

/// Throws `InvalidKernel`, naming the first rule that is broken. It does not look inside the kernels.
void verify(const Program& program);

/// Without the kernels' bodies.
std::string print(const Program& program);

}  // namespace polykern::ir
