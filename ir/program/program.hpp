// A whole job in the IR: stages that make tensors from other tensors.
//
//   t1[n]       = k0(t0)            the greatest of each row
//   t2[n]       = k1(t0, t1)        the sum of each row's exponentials
//   t3[n, 2048] = k2(t0, t1, t2)
#pragma once

#include <array>
#include <cstdint>
#include <map>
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

enum class StageKind : std::uint8_t {
  /// Runs its kernel on a grid. An output's shape is the grid's first axes, outermost first, and then the cell's shape.
  cells,
  reshape,   ///< Gives its one input another shape. It moves no element, and a change to either shows in both.
  snapshot,  ///< Gives its one input's numbers as they are now. It moves none until one of the two is changed.
  group,     ///< Runs its parts as one launch, which the device's plugin schedules.
  opaque,    ///< Work that only the program's maker knows how to do, such as a sort, a loop or a call that may fail.
};

struct Stage {
  StageKind kind = StageKind::cells;
  /// A simplified cell kernel that changes no input, and can fail only with a `problem`. It declares the bounds of the
  /// sizes and the scalars that the stage gives it. Stages that do the same work share one.
  std::shared_ptr<const Kernel> kernel{};
  std::array<ScalarId, 3> grid{};  ///< x, y, z.
  std::vector<TensorId> inputs{};
  std::vector<ScalarId> scalars{};
  std::vector<TensorId> outputs{};
  /// Its kernel has f64 only to keep whole numbers exact, so a device without f64 may get `soften_doubles` of it.
  bool softens = false;
  /// The inputs that an opaque stage writes to. Its outputs may be those same tensors.
  std::vector<TensorId> changed{};
  /// If not empty, an opaque stage does nothing but compute, and any other with this key computes the same.
  std::string key{};
  /// The maker's number for the stage. A pass drops it from any stage that it changes.
  std::optional<std::uint32_t> origin{};
  /// What the stage was fused from. Run in order, they give its outputs too.
  std::vector<Stage> parts{};
  /// What the maker calls the work in it, each name once. They are for people, and never reach a plugin.
  std::vector<std::string> names{};
  /// If its kernel fails, its outputs are errors with this message. Such a failure matters only to whoever reads them,
  /// so the stage may be inlined or dropped like any other. It never joins a group.
  std::string problem{};

  [[nodiscard]] bool is_view() const { return kind == StageKind::reshape || kind == StageKind::snapshot; }

  bool operator==(const Stage&) const = default;
};

/// Each tensor is an input or the output of one stage, which comes before the stages that read it.
struct Program {
  std::vector<Scalar> scalars{};  ///< A launch gives a value for each, even if its bounds are fixed.
  std::vector<Tensor> tensors{};
  std::vector<TensorId> inputs{};
  std::vector<Stage> stages{};
  std::vector<TensorId> outputs{};
  /// The values of the i32 scalars that passes added. Their bounds may be wider, so that stages can share a kernel.
  std::map<ScalarId, std::int32_t> constants{};
  /// For tests. Unless it is 0, the program is fused wherever that is valid, and this seeds the choice of how.
  std::uint64_t shuffle = 0;

  [[nodiscard]] Bounds size(ScalarId id) const { return scalars[id].bounds; }
  /// The tensor as a kernel declares it.
  [[nodiscard]] Input as_input(TensorId id) const;
  /// The most bytes that the tensor may have.
  [[nodiscard]] double most_bytes(TensorId id) const;

  TensorId add_tensor(Tensor tensor);
  ScalarId add_constant(std::int64_t value, Bounds bounds);
  /// The id that this fixed size has, or a new one.
  ScalarId fixed_size(std::int64_t value);

  bool operator==(const Program&) const = default;
};

/// How many of an output's axes are axes of the stage's grid. The last of those is x.
std::size_t grid_rank(const Program& program, const Stage& stage);

/// The names of all these stages, each once.
std::vector<std::string> names_of(std::span<const Stage> stages);
/// Those as one text, such as "blur+sum".
std::string title_of(std::span<const Stage> stages);

/// Which stages make and read each tensor, by their places in the program.
struct Uses {
  explicit Uses(const Program& program);

  std::vector<std::optional<std::size_t>> producer;  ///< None for an input of the program.
  std::vector<std::vector<std::size_t>> consumers;   ///< In rising order, and each once.
  std::vector<bool> is_output;                       ///< Of the program.
};

/// Which stages write to each tensor, in any of its shapes. The program's inputs are taken to be different tensors.
class Changes {
 public:
  explicit Changes(const Program& program);

  [[nodiscard]] bool ever(TensorId tensor) const { return !places_[storage_[tensor]].empty(); }
  /// Whether one lies strictly between these places.
  [[nodiscard]] bool between(TensorId tensor, std::size_t first, std::size_t last) const;

 private:
  std::vector<TensorId> storage_;                 ///< One id for all the tensors that may share their numbers.
  std::vector<std::vector<std::size_t>> places_;  ///< By storage, in rising order.
};

/// Throws `InvalidKernel`, naming the first rule that is broken. It does not look inside the kernels.
void verify(const Program& program);

/// Without the kernels' bodies.
std::string print(const Program& program);

}  // namespace polykern::ir
