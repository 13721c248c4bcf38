// Memory for a value that depends on the path taken: a variable that is assigned to, the two arms of `?:`, or what a
// helper returns.
#pragma once

#include <string>
#include <vector>

#include "ir/js/lower/context.hpp"

namespace polykern::ir::js {

/// It holds numbers or arrays, not both. Either may be undefined.
class Variable {
 public:
  /// Starts as undefined. `description` is its name in messages.
  Variable(LoweringContext& context, PointsToSet& points_to, std::string description);

  /// What it would hold if it were given this value: a short read is a number among numbers.
  [[nodiscard]] JsValue converted(JsValue value) const;
  void assign(const JsValue& value);
  /// An array that comes back is not pinned: later assignments change which one it is.
  [[nodiscard]] JsValue read() const { return read(true); }
  /// For the last use, after which nothing is assigned to it.
  [[nodiscard]] JsValue take() &&;

 private:
  /// The memory for one of the kinds of array that it may hold.
  struct Option {
    PointsToSet::Option* known = nullptr;
    std::vector<std::uint32_t> indices{};
    LocalView local{};
    std::vector<Variable> elements{};
  };

  void add_option(PointsToSet::Option& known);
  std::size_t option_for(const JsValue& array);
  void assign_array(const JsValue& array);
  [[nodiscard]] JsValue read_option(const Option& option, bool unpinned) const;
  [[nodiscard]] JsValue read(bool unpinned) const;
  void keep_to_numbers();
  [[noreturn]] void refuse_mixture() const;

  LoweringContext* context_;
  PointsToSet* points_to_;
  std::string description_;
  std::uint32_t value_;  ///< The number, or which option holds the array.
  std::uint32_t tag_;
  std::optional<std::uint32_t> absent_;
  bool held_number_ = false;
  std::vector<Option> options_;
};

}  // namespace polykern::ir::js
