// One call's arguments, sorted into what chooses a variant and what a launch takes.
#pragma once

#include <polykern/argument.hpp>

#include <array>
#include <bitset>
#include <cstdint>
#include <forward_list>
#include <memory_resource>
#include <span>
#include <vector>

#include "core/kernel/definition.hpp"
#include "core/memory/storage.hpp"
#include "core/memory/viewed_inputs.hpp"
#include "ir/interpret.hpp"

namespace polykern::core {

/// All that a variant depends on in one argument, besides its sizes.
struct ArgumentKind {
  ir::Scalar scalar{ir::Type::none};  ///< Of type none for a tensor.
  DType dtype = DType::f32;
  std::size_t rank = 0;
  bool image = false;
  std::bitset<ir::kMaxRank> fixed_axes{};  ///< As its parameter has them.

  [[nodiscard]] bool is_tensor() const { return scalar.type == ir::Type::none; }
  bool operator==(const ArgumentKind&) const = default;
};

/// A number or a boolean as a kernel gets it: its type and its bits.
using ScalarArgument = std::pair<ir::Scalar, std::uint64_t>;

/// For an argument that is no tensor, and that any kernel may take. Throws `InvalidError`.
ScalarArgument scalar_for(const Argument& argument, const SourceParameter& parameter, bool doubles);

/// The sizes of an output that are those of `ir::Signature::folded`.
std::span<const std::int64_t> folded_sizes(const Shape& cells);
/// An output with at most three axes. Throws `InvalidError` if too many cells are folded into z.
Shape grid_of(const Shape& cells);

/// Lives on the stack, and with a usual number of arguments allocates nothing. It points into its arguments.
class Call {
  std::array<std::byte, 2048> space_;
  std::pmr::monotonic_buffer_resource memory_{space_.data(), space_.size()};

 public:
  /// Where the arguments' sizes start in `sizes`, after the grid's.
  static constexpr std::size_t kGridAxes = 3;

  /// `output` replaces the definition's. Throws `InvalidError`.
  Call(const Definition& definition, std::span<const Argument> arguments, const Shape* output = nullptr);

  /// An empty list that lives no longer than the call.
  template <typename T>
  std::pmr::vector<T> list(std::size_t capacity) {
    std::pmr::vector<T> items(&memory_);
    items.reserve(capacity);
    return items;
  }

  /// How many of the inputs alias a storage.
  [[nodiscard]] std::ptrdiff_t uses_of(const Storage& storage) const;

  /// Fills in `views`, and adds their sizes. A call that is only recorded or described does without.
  void find_views();
  /// Null for an input that is not among `views`.
  [[nodiscard]] const View* view_of(std::size_t input) const;
  /// The shape that the kernel is given: for a view, that of its base.
  [[nodiscard]] const Shape& bound_shape(std::size_t input) const;

  /// Borrowed memory that the result will be written to, so a device may compute it there.
  std::optional<MemoryBlock> destination;
  /// The output's sizes, outermost first.
  Shape cells;
  /// The type of the tensor that the result is written into, for a kernel that would have chosen another.
  std::optional<ir::Element> result;
  /// Whether its precision is double.
  bool doubles = false;
  std::pmr::vector<ArgumentKind> kinds;
  /// The grid's x, y and z, each at least 1, then the axes of each tensor argument, then the sizes in the layout of
  /// each view, and last the folded sizes.
  std::pmr::vector<std::int64_t> sizes;
  /// The tensor arguments, and then the tensor constants.
  std::pmr::vector<const Tensor*> inputs;
  /// Those of `ScalarRole::argument`, which end with the folded sizes. The dispatcher adds the others, once it has the
  /// variant.
  std::pmr::vector<std::uint64_t> scalars;
  /// The inputs whose bases the kernel is given.
  std::vector<GivenView> views;
  /// The inputs that stand in for arguments of another integer type than the kernel declares.
  std::forward_list<Tensor> converted_inputs;

 private:
  void add(const Argument& argument, const SourceParameter& parameter, const KernelSource& source);
  /// Says whether the argument is a whole number beyond 2^53 that the parameter takes.
  bool add_64_bits(const Argument& argument, const SourceParameter& parameter);
  void add_tensor(const Tensor& tensor);
  void add_scalar(const ir::Scalar& type, ir::Constant value);
};

/// "x = 1, y = 0": a cell of the grid as the kernel sees it, on each of the output's axes and on at least `least_axes`.
std::string name_of_cell(const Call& call, const ir::Coordinates& cell, bool graphical, std::size_t least_axes = 0);

/// A call's inputs on one device, held there for a launch.
class BoundInputs {
 public:
  /// Those that are `left_out` are for `set`.
  BoundInputs(Call& call, const std::shared_ptr<OpenDevice>& device, std::span<const std::uint32_t> left_out = {});

  void set(std::size_t input, polykern_buffer* buffer) { inputs_[input].buffer = buffer; }
  [[nodiscard]] polykern_launch launch(polykern_buffer* const* outputs) const;

 private:
  const Call& call_;
  std::pmr::vector<SharedBuffer> buffers_;
  std::pmr::vector<polykern_input> inputs_;
};

}  // namespace polykern::core
