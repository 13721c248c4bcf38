// Turns a kernel's tree into a draft in the IR, for one signature. Helpers are inlined for the values that they are
// given.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/frontend/axes.hpp"
#include "ir/frontend/printing.hpp"
#include "ir/frontend/signature.hpp"
#include "ir/js/lower/results.hpp"
#include "ir/js/lower/variable.hpp"
#include "ir/js/syntax/tree.hpp"

namespace polykern::ir::js {

/// Gives a kernel in `Form::draft`, or throws `Problem`. Unless it `prints`, it has no log.
PrintingKernel lower(const Module& module, const Signature& signature, bool prints);

/// One round of it. Code that can never run is lowered too, so that its mistakes are found.
class Lowering {
 public:
  Lowering(const Module& module, const Signature& signature, bool prints, Facts& facts);
  PrintingKernel run() &&;

 private:
  /// Whether anything uses an expression's value.
  enum class Use : std::uint8_t { value, effects };

  /// A name that is in scope. No function is entered twice at once, so a binding never has two.
  struct Named {
    std::optional<JsValue> value{};  ///< If it never varies, from its declaration on.
    std::optional<Variable> variable{};
    bool declared = false;
  };

  /// A function that is being inlined.
  struct Frame {
    Use use = Use::value;
    Label end = 0;
    /// Takes each value that it returns.
    std::function<void(const JsValue&)> give{};
  };

  struct JumpLabels {
    Label end = 0;
    Label next_iteration = 0;
  };

  /// What an assignment writes to: a name, or an element of an array.
  struct Reference {
    const Node* node = nullptr;
    JsValue array{};
    Value index{};
  };

  // lowering.cpp: the kernel's interface, names and patterns.
  std::vector<JsValue> kernel_arguments();
  JsValue add_tensor(const TensorType& tensor, std::string description, const DeclaredType& type);
  /// What gpu.js's settings declare. In the strict dialect that is nothing.
  [[nodiscard]] const FunctionTypes& types_of(const Node& function) const;
  JsValue member_of_this(const std::string& owner, std::string_view name);
  void in_scope(std::span<Binding* const> bindings, const std::function<void()>& body);
  Variable new_variable(std::string description);
  JsValue read(const Node& name);
  /// Gives a pattern's targets their values: by declaring them, or else by assignment.
  void bind(const Node& pattern, JsValue value, bool declares);
  void bind_elements(const Node& pattern, const JsValue& array, bool declares);
  /// Counts work, and refuses a kernel that takes too much: helpers that call helpers can make a short text very long.
  void count_steps(std::size_t steps, const Node& node);
  void at(const Node& node) { builder_.set_position(node.position); }

  // lower_statement.cpp
  void statement(const Node& node);
  void statements(std::span<Node* const> nodes);
  void declaration(const Node& node);
  void loop(const Node& node, const Node& body, std::optional<std::uint32_t> limit, const std::function<Value()>& test,
            const std::function<void()>& begin_iteration, const std::function<void()>& end_iteration);
  /// The most iterations that a loop may make.
  [[nodiscard]] std::optional<std::uint32_t> limit_of(const Node& loop) const;
  void for_statement(const Node& node);
  void for_of(const Node& node);
  void switch_statement(const Node& node);
  void return_statement(const Node& node);

  // lower_expression.cpp
  JsValue expression(const Node& node, Use use = Use::value);
  JsValue dispatch(const Node& node, Use use);
  JsValue pinned(const Node& node) { return arrays_.pin(expression(node)); }
  /// Refuses a literal or a constant that the kernel's precision would turn into 0 or an infinity.
  [[nodiscard]] JsValue representable(JsValue value, const Node& node) const;
  Primitive primitive(const JsValue& value, const Node& node);
  Value truth(const JsValue& given);
  Value is_undefined(const JsValue& given);
  JsValue unary(const Node& node);
  JsValue binary(std::string_view symbol, const JsValue& left, const JsValue& right, const Node& node);
  JsValue choose(Value condition, const std::function<JsValue()>& if_true, const std::function<JsValue()>& if_false,
                 Use use);
  JsValue logical(std::string_view symbol, const JsValue& left, const std::function<JsValue()>& right, Use use);
  /// An expression whose value is tested for undefined, so that `debug` has nothing to say if it reads out of range.
  JsValue tested(const Node& node);
  JsValue optional_chain(const Node& node, Use use);
  JsValue optional_link(const Node& node);
  JsValue member(const JsValue& owner, const Node& node, const Node& source);
  static void require_array(const JsValue& value, const Node& node);
  Reference reference_to(const Node& target, bool pins);
  JsValue read(const Reference& reference);
  void write(const Reference& reference, const JsValue& value);
  JsValue assignment(const Node& node, Use use);
  JsValue update(const Node& node);

  // lower_call.cpp
  std::vector<JsValue> list(std::span<Node* const> nodes, bool for_call);
  JsValue call(const Node& node, Use use);
  std::vector<Value> native_arguments(const External& function, std::span<const JsValue> arguments);
  JsValue native_call(const External& function, std::span<const JsValue> arguments);
  JsValue own_pixel(const JsValue& image);
  JsValue color(std::vector<JsValue> arguments);
  JsValue fill(const JsValue& array, const std::vector<JsValue>& arguments);
  JsValue inline_call(const Node& function, std::vector<JsValue> arguments, const Node& call, Use use);
  void bind_parameters(const Node& function, std::vector<JsValue> arguments);
  void run_body(const Node& function, Frame frame);

  // lower_log.cpp
  JsValue console_log(const Node& call);

  const Module& module_;
  const Signature& signature_;
  bool prints_;
  LoweringContext context_;
  Builder& builder_ = context_.builder;
  Operators& operators_ = context_.operators;
  Arrays& arrays_ = context_.arrays;
  FlatReads& flat_ = context_.flat;
  LogWriter log_{builder_};
  std::map<std::string, JsValue, std::less<>> constants_;
  CellResult result_;
  std::vector<std::pair<const Node*, CellResult>> mapped_;
  std::unordered_map<const Binding*, Named> names_;
  std::unordered_map<const Node*, JumpLabels> labels_;
  std::vector<const Node*> entered_;
  std::vector<Frame> frames_;
  std::vector<Label> chain_ends_;
  std::unordered_set<const Node*> tested_reads_;
  FoldedSizes folded_;
  std::uint32_t first_live_value_ = 0;
  int depth_ = 0;
  std::size_t steps_ = 0;
};

/// An expression's name for messages: "`a`", or "this" if it has none.
std::string name_for(const Node& node);

/// Whether evaluating `later` may put another array where the expression `array` found its own.
bool may_move_arrays(const Node& later, const Node& array);

}  // namespace polykern::ir::js
