// One output of a kernel: the values that are given to it along the way, and the last of them as the cell's result.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/js/lower/context.hpp"

namespace polykern::ir::js {

class CellResult {
 public:
  using Shape = std::vector<std::uint32_t>;

  /// `giver` names the function that returns the values, for messages.
  CellResult(LoweringContext& context, std::string giver) : context_(&context), giver_(std::move(giver)) {}

  /// Undefined, or an array that is, gives zeros.
  void give(const JsValue& value, bool as_truth = false);
  /// The arguments of `this.color`.
  void give_color(std::span<const JsValue> arguments);

  [[nodiscard]] bool is_given() const { return !given_.empty(); }

  /// Adds the output to the kernel and emits it. Throws `Problem` if the shapes given differ, or are not `declared`.
  /// Without an `element` it emits numbers, and `choose_forms` finds the type that holds them.
  void finish(std::optional<Element> element, const std::optional<Shape>& declared);
  /// The same for RGBA bytes. Unless `steps` is 0, a component is first cut down to a multiple of one over that.
  void finish_color(std::uint32_t steps);

 private:
  struct Given {
    std::uint32_t slot = 0;
    std::vector<Position> positions{};
  };

  void store(const Shape& shape, std::span<const Value> numbers);
  [[nodiscard]] Shape agreed_shape(const std::optional<Shape>& declared) const;
  /// Calls `convert` on each component, and emits what it gives.
  void emit(Output output, const std::function<Value(Value)>& convert);

  LoweringContext* context_;
  std::string giver_;
  std::vector<std::pair<Shape, Given>> given_;
};

}  // namespace polykern::ir::js
