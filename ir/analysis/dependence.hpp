// Which cell axes, and which of the loops around it, each value may depend on: by data, or by the flow that reached it.
//
//   for %k = 0, 100 {                   the same iterations for all cells
//     %a = read in0[%y, %k]             y, and the loop
//     store $0, (add (load $0), %a)     so $0 depends on y too
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// A set of cell axes.
using Axes = std::uint32_t;

constexpr Axes axis_bit(std::uint32_t axis) { return 1U << axis; }
inline constexpr Axes kAlongX = axis_bit(0);
inline constexpr Axes kAlongY = axis_bit(1);
inline constexpr Axes kAlongZ = axis_bit(2);
inline constexpr Axes kAllAxes = kAlongX | kAlongY | kAlongZ;

/// For a structured kernel, which must outlive it.
class Dependence {
 public:
  explicit Dependence(const Kernel& kernel);

  /// Cells that agree on these axes, and that both compute the value in the same iterations, get the same result.
  [[nodiscard]] Axes axes(Value value) const { return static_cast<Axes>(values_[value.id] & kAllAxes); }
  /// Cells that agree on these axes take the same arm of an `if_`, or the same iterations and jumps in a loop.
  [[nodiscard]] Axes flow(const Instruction& control) const { return nestings_.at(&control).flow; }
  /// The same, for it and for all the branches and loops around it.
  [[nodiscard]] Axes flow_within(const Instruction& control) const;
  /// Whether a value that is visible within a loop may change from one of its iterations to the next.
  [[nodiscard]] bool varies_in(const Instruction& loop, Value value) const;

  /// The branch or loop directly around an instruction; null at the top of the body.
  [[nodiscard]] const Instruction* parent(const Instruction& instruction) const {
    return nestings_.at(&instruction).parent;
  }
  [[nodiscard]] bool encloses(const Instruction& outer, const Instruction& inner) const;
  [[nodiscard]] bool is_in_loop(const Instruction& instruction) const { return nestings_.at(&instruction).depth > 0; }
  [[nodiscard]] const Instruction& definition(Value value) const { return *definitions_[value.id]; }

 private:
  /// The axes, then one bit for each depth of loops.
  using Causes = std::uint64_t;

  struct Nesting {
    const Instruction* parent = nullptr;
    std::uint32_t depth = 0;  ///< The loops around it.
    Axes flow = 0;
  };
  struct Context {
    const Instruction* parent = nullptr;
    const Instruction* loop = nullptr;
    std::uint32_t depth = 0;
    Axes around = 0;      ///< What decides whether this place is reached.
    Axes since_loop = 0;  ///< The part of that which lies within `loop`.
  };

  void visit(const Region& region, const Context& context);
  void visit_control(const Instruction& control, Causes operands, const Context& context);
  template <typename Set>
  void grow(Set& set, Causes more);

  std::vector<const Instruction*> definitions_;
  std::vector<std::uint32_t> changed_;
  std::vector<Causes> values_;
  std::vector<Causes> slots_;
  std::unordered_map<const Instruction*, Nesting> nestings_;
  bool grew_ = false;
};

}  // namespace polykern::ir
