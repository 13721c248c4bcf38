// The syntax tree of a kernel and its helpers, with every name tied to its declaration.
#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/js/syntax/dialect.hpp"
#include "ir/js/syntax/native.hpp"
#include "ir/kernel.hpp"

namespace polykern::ir::js {

/// Each comment lists the node's children, after its `text` if it has one. A `?` marks a child that may be null.
enum class Syntax : std::uint8_t {
  number,
  boolean,
  string,     ///< text: its token. Only `console.log` takes one
  template_,  ///< strings, with an expression between each two
  name,       ///< text
  this_,
  array,        ///< elements?...; also a pattern
  object,       ///< properties...; only ever a pattern
  property,     ///< text; pattern
  spread,       ///< array
  function,     ///< text: its name, if any; parameters..., body (a block)
  member,       ///< text; object
  index,        ///< array, index
  call,         ///< callee, arguments...; with `new` as its text if it has one
  chain,        ///< members, indices and calls, among which is a `?.`
  optional,     ///< what stands before a `?.`
  unary,        ///< text; operand
  prefix,       ///< text: `++` or `--`; target
  postfix,      ///< as prefix
  binary,       ///< text; left, right
  logical,      ///< as binary
  assignment,   ///< text: the operator before the `=`, if any; target, value. In a pattern, a default value
  conditional,  ///< condition, if true, if false
  sequence,     ///< expressions...

  block,        ///< statements...; this and all that follow are statements or their parts
  expression,   ///< expression
  declaration,  ///< text: `var`, `let` or `const`; declarators...
  declarator,   ///< pattern, value?
  if_,          ///< condition, then, else?
  for_,         ///< start?, condition?, update?, body; a `while` too
  for_of,       ///< declaration or target, array, body
  do_while,     ///< body, condition
  switch_,      ///< value, cases...
  case_,        ///< value?, statements...
  labeled,      ///< text; statement
  break_,       ///< text: the label, if any
  continue_,    ///< as break_
  return_,      ///< value?
};

struct Node;

/// A function that is not JavaScript: a native one, or a live value.
struct External {
  std::string name{};
  std::optional<NativeSignature> native{};
};

/// A declared name.
struct Binding {
  enum class Kind : std::uint8_t { var, let, constant, parameter, function };

  std::string_view name{};
  Kind kind = Kind::let;
  const Node* function = nullptr;  ///< What a function declaration gives it.
  const External* external = nullptr;
  const Node* owner = nullptr;  ///< The function that it belongs to.
  /// It needs memory: it is assigned to, or used where its declaration may not have run. Otherwise it just names a
  /// value.
  bool varies = false;
  /// A function inside its owner assigns to it, so any call may change it.
  bool assigned_by_helper = false;
};

struct Node {
  Syntax syntax = Syntax::block;
  Position position{};
  std::string_view text{};
  double number = 0;  ///< Of a number or a boolean.
  std::vector<Node*> children{};

  Binding* binding = nullptr;         ///< Of a name; null for a built-in one.
  std::vector<Binding*> declared{};   ///< In the scope that the node opens.
  const Node* jump_target = nullptr;  ///< The statement that a `break` or `continue` applies to.
  std::size_t indices_after = 0;      ///< Of an index: 1 for the first in `a[y][x]`.
  bool capped = false;                ///< Of a loop: whether gpu.js ends it at `loopMaxIterations`.

  [[nodiscard]] const Node& operator[](std::size_t index) const { return *children[index]; }
  /// All children but the first, such as a call's arguments or a case's statements.
  [[nodiscard]] std::span<Node* const> rest() const { return std::span(children).subspan(1); }
  /// Of a function.
  [[nodiscard]] std::span<Node* const> parameters() const { return std::span(children).first(children.size() - 1); }
  [[nodiscard]] Node& body() const { return *children.back(); }
};

/// Deeper nesting than this, of syntax or of calls, is refused before it can exhaust the stack.
inline constexpr int kMaxDepth = 1000;

/// Counts one level of a recursion over the tree for as long as it lives. Throws `Problem` past `kMaxDepth`.
class DepthGuard {
 public:
  DepthGuard(int& depth, Position position);
  DepthGuard(const DepthGuard&) = delete;
  DepthGuard& operator=(const DepthGuard&) = delete;
  ~DepthGuard() { --depth_; }

 private:
  int& depth_;
};

/// Nodes point into its texts and at one another, so it never moves.
struct Module {
  struct Text {
    std::string content{};
    std::string owner{};  ///< What messages call it; empty for the kernel.
    Node* function = nullptr;
    // The rest is for gpu.js.
    std::string_view own_name{};  ///< The `g` of `const f = function g`.
    FunctionTypes types{};
    /// What kept a helper from being parsed. It counts only if the helper is named, and its function is empty.
    std::exception_ptr mistake{};
  };

  std::optional<GpuJsDialect> gpu_js{};
  /// The kernel, the helpers, the natives' portable bodies, then the helpers of the kernel map.
  std::deque<Text> texts{};
  /// Of each helper that was given, even one that gave way and is not among the texts.
  std::vector<std::vector<std::string>> helper_parameters{};
  std::deque<std::string> map_names{};
  std::deque<External> externals{};
  std::vector<std::string_view> live_values{};  ///< Those of the externals that a text names.
  std::string native_source{};
  std::vector<Binding*> helpers{};
  std::deque<Node> nodes{};
  std::deque<Binding> bindings{};

  [[nodiscard]] const Node& kernel() const { return *texts.front().function; }
};

/// Sets the target of a `break` or `continue`, given the statements around it, outermost first. Throws `Problem`.
void resolve_jump(Node& jump, std::span<const Node* const> targets);

/// Whether a function may end without a value, going by its structure alone.
bool may_return_nothing(const Node& function);

/// Whether `test` holds for a node under `root`, or for `root` itself. Functions inside it are passed over.
template <typename Test>
bool any_node(const Node& root, const Test& test) {
  if (test(root)) return true;
  for (const Node* child : root.children) {  // NOLINT(readability-use-anyofallof)
    if (child != nullptr && child->syntax != Syntax::function && any_node(*child, test)) return true;
  }
  return false;
}

}  // namespace polykern::ir::js
