// Local arrays, with JavaScript's meaning: they are references, and each evaluation of a literal makes a new one.
//
// A cell has no heap, and a pointer would keep small arrays out of registers. So every variable or row that holds an
// array has its own copy, and reads are direct. Where copies of one array exist and one is written to, each carries an
// identity, and the write goes to every live copy that has the same.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ir/builder.hpp"
#include "ir/js/lower/facts.hpp"
#include "ir/js/lower/js_value.hpp"
#include "ir/js/lower/operators.hpp"

namespace polykern::ir::js {

/// The memory of one copy. It is live for as long as a value or a variable points to it.
struct LocalArray {
  ArrayLayout layout{};
  AliasSet* aliases = nullptr;
  std::uint32_t numbers = 0;
  std::optional<std::uint32_t> tags{};
  /// For each number, a mark that falls by one for each level that has not been given yet: the number itself, its row,
  /// and so on. Out of range it reads 0, so nothing exists there.
  std::optional<std::uint32_t> presence{};
  std::vector<std::uint32_t> identities{};  ///< A slot for each depth, with an entry for each row; or none at all.
  std::vector<std::size_t> sites{};         ///< For each depth, the site of the `new Array(n)` that made it, or 0.
};

class LocalArrays {
 public:
  LocalArrays(Builder& builder, Operators& operators, Facts& facts);

  /// `new Array(length)`, whose elements are absent, or a typed array of zeros.
  LocalView make(std::uint32_t length, ArrayKind kind);
  /// An array of these elements, or a tuple if they are not all alike.
  JsValue gather(std::vector<JsValue> elements, ArrayKind kind = ArrayKind::any);
  /// Memory for a variable. It holds nothing until `copy` fills it.
  LocalView reserve(const ArrayLayout& layout, AliasSet& aliases);

  /// Makes `to` the same array as `from`, which has its layout.
  void copy(const LocalView& to, const LocalView& from);
  /// A view of the same array that no assignment moves.
  LocalView pin(const LocalView& view);

  /// Whether a row or a number is in range and has been given. Only while absence is tracked.
  Value exists(const LocalView& view);
  JsValue element(const LocalView& view, Value index);
  /// Where JavaScript would grow the array, the call fails.
  void assign(const LocalView& view, Value index, const JsValue& value);

  static ArrayLayout layout_of(const LocalView& view);

  /// Calls `body` for the numbers from 0 to below `count`: directly if they are few, else in a loop.
  void repeat(std::uint32_t count, const std::function<void(Value)>& body);

 private:
  LocalView row(const LocalView& view, Value index);
  Value offset(Value place, std::uint32_t stride, Value index);
  Value converted(Value number, ArrayKind kind);
  void give_identities(const LocalView& view, std::size_t depths);
  void put(const LocalView& element, const JsValue& value);
  void check_fits(const LocalView& view, const JsValue& value);
  void deepen(const LocalView& view, const ArrayLayout& rows);
  void put_in_copies(const LocalView& view, Value index, const JsValue& value);

  Builder& builder_;
  Operators& operators_;
  Facts& facts_;
  std::uint32_t last_identity_;
  std::vector<std::weak_ptr<LocalArray>> with_identities_;
};

}  // namespace polykern::ir::js
