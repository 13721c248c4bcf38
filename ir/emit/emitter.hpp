// The base of the emitters of C-like languages. It writes a structured kernel as statements, one for each instruction.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// The text of an instruction's operands. Each is a name or a literal, so it needs no parentheses.
using OperandTexts = std::vector<std::string>;

/// C's operator for an operation, as a pattern for `spell`, or nothing. `logical` is for operands that are booleans.
std::string_view operator_pattern(Op op, bool logical);

/// Fills in a pattern such as "{type}(min({0}, {1}))". An empty one is for an operation that legalising should have
/// removed, and throws `std::logic_error`.
std::string spell(Op op, std::string_view pattern, const OperandTexts& operands, std::string_view type = {});

/// The place of an item in a list of what a shader uses, which it joins if it is new.
template <typename Item>
std::size_t find_or_add(std::vector<Item>& items, const Item& item) {
  const auto index = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (index == items.size()) items.push_back(item);
  return index;
}

struct CodeStyle {
  std::string_view slot_prefix = "s";
  bool else_after_brace = false;  ///< `} else {` is one line.
};

class Emitter {
 public:
  explicit Emitter(const Kernel& kernel, CodeStyle style = {});
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  virtual ~Emitter() = default;

 protected:
  [[nodiscard]] virtual std::string literal(Constant constant) const = 0;
  /// What stands before the name of a new value.
  [[nodiscard]] virtual std::string declared(Type type) const = 0;
  /// For an instruction with a result that `write` does not know.
  virtual std::string expression(const Instruction& instruction, const OperandTexts& operands) = 0;
  /// What stands between the brackets in a `load` or a `store` of an array.
  virtual std::string subscript(const Instruction& access) { return name(access.operands[0]); }
  /// Knows slots, native calls, and all control flow but `for_`. An override passes on what it does not write itself.
  virtual void write(const Instruction& instruction, const OperandTexts& operands);
  virtual void write_region(const Region& region);

  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_.append(2 * depth_, ' ');
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
  }
  /// `head {` and `}`. What is written between them is indented.
  void open(std::string_view head);
  void close();
  void write_nested(std::string_view head, const Region& region);

  void define(Value value, std::string_view text) { line("{} {} = {};", declared(value.type), name(value), text); }
  /// Has each use of a value repeat this text, in place of a definition.
  void alias(Value value, std::string text) { names_[value.id] = std::move(text); }
  /// A variable starts as zero, and an array undefined.
  void declare_slot(std::size_t index);
  /// The entries of a slot's table, with commas between.
  [[nodiscard]] std::string table_of(const Slot& slot) const;

  [[nodiscard]] const std::string& name(Value value) const { return names_[value.id]; }
  [[nodiscard]] const Instruction& definition(Value value) const { return *definitions_[value.id]; }
  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  /// The lines so far, indented as the inside of a function.
  std::string take_text() { return std::move(text_); }

 private:
  void write_branch(const Instruction& branch);
  std::string slot_access(const Instruction& access);

  const Kernel& kernel_;
  CodeStyle style_;
  std::vector<const Instruction*> definitions_;
  std::vector<std::string> names_;
  std::string text_;
  std::size_t depth_ = 1;
};

}  // namespace polykern::ir
