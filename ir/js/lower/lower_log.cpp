// `console.log`. Its arguments are the only place where a kernel has strings.
#include <string>
#include <variant>

#include "ir/js/lower/lowering.hpp"
#include "ir/js/syntax/lexer.hpp"

namespace polykern::ir::js {
namespace {

/// The characters of a string, or a value.
using Piece = std::variant<std::string, JsValue>;

/// A string, or a sum that starts or ends with one.
bool is_text(const Node& node) {
  const Node* sum = &node;
  for (; sum->syntax == Syntax::binary && sum->text == "+"; sum = sum->children[0]) {
    const Node& right = (*sum)[1];
    if (right.syntax == Syntax::string || right.syntax == Syntax::template_) return true;
  }
  return sum->syntax == Syntax::string || sum->syntax == Syntax::template_;
}

/// Writes values as Node does.
class LineComposer {
 public:
  explicit LineComposer(LoweringContext& context) : context_(context) {}

  /// Each argument is one value, or the pieces of a string.
  PrintedLine compose(std::span<const std::vector<Piece>> arguments) && {
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const std::string* format = std::get_if<std::string>(&arguments[index].front());
      if (index > 0) line_.add_text(" ");
      if (index == 0 && arguments.size() > 1 && arguments[0].size() == 1 && format != nullptr) {
        index = substitute(*format, arguments.subspan(1));
      } else {
        add_argument(arguments[index]);
      }
    }
    return std::move(line_);
  }

 private:
  /// Puts arguments in place of `%d` and the like, and says how many.
  std::size_t substitute(std::string_view format, std::span<const std::vector<Piece>> arguments) {
    std::size_t used = 0;
    for (std::size_t place = 0; place < format.size(); ++place) {
      const char letter = format[place] == '%' && place + 1 < format.size() ? format[place + 1] : ' ';
      const bool takes_one =
          std::string_view("difsoO").find(letter) != std::string_view::npos && used < arguments.size();
      if (!takes_one) line_.add_text(format.substr(place, 1));
      if (takes_one) add_converted(letter, arguments[used++]);
      if (takes_one || letter == '%') ++place;
    }
    return used;
  }

  void add_converted(char letter, const std::vector<Piece>& argument) {
    const auto* value = std::get_if<JsValue>(&argument.front());
    const bool as_number = letter == 'd' || letter == 'i' || letter == 'f';
    if (!as_number || argument.size() > 1 || value == nullptr || !value->is<Primitive>()) return add_argument(argument);
    const Term number = term(context_.builder, context_.operators.number(*value->as<Primitive>()));
    add({context_.operators.of((letter == 'i' ? number.apply(Op::trunc) : number).value)}, false);
  }

  void add_argument(const std::vector<Piece>& pieces) {
    for (const Piece& piece : pieces) {
      if (const auto* text = std::get_if<std::string>(&piece)) {
        line_.add_text(*text);
      } else {
        add(std::get<JsValue>(piece), pieces.size() > 1);
      }
    }
  }

  void add(const JsValue& value, bool in_string) {
    if (const auto* primitive = value.as<Primitive>()) return add(*primitive, in_string);
    if (!value.is_array()) throw context_.problem("`console.log` cannot print " + kind_of(value), "give it numbers");
    const std::optional<double> length = context_.operators.known(context_.arrays.length(value));
    if (!length)
      throw context_.problem("to print an array, its length must be known at compile time", "print its elements");
    const auto item = [&](std::size_t index) {
      add(context_.arrays.element(value, context_.operators.literal(static_cast<double>(index))), in_string);
    };
    line_.add_list(static_cast<std::size_t>(*length), item, in_string ? ListStyle{"", ",", ""} : ListStyle{});
  }

  void add(const Primitive& primitive, bool in_string) {
    Builder& builder = context_.builder;
    Operators& operators = context_.operators;
    const auto type = [&](Type shown) { return term(builder, builder.i32(static_cast<std::int32_t>(shown))); };
    const auto is = [&](TypeTag tag) { return term(builder, operators.has_tag(primitive, tag)); };
    const Term defined =
        select(is(TypeTag::boolean), type(Type::boolean), type(builder.outline().doubles ? Type::f64 : Type::number));
    const Term missing = is(TypeTag::undefined) | term(builder, operators.is_absent(primitive));
    const Term number = term(builder, operators.number(primitive));
    // In a string, -0 is "0".
    line_.add_value((in_string ? number + 0 : number).value, select(missing, type(Type::none), defined).value);
  }

  LoweringContext& context_;
  PrintedLine line_;
};

}  // namespace

JsValue Lowering::console_log(const Node& call) {
  std::vector<std::vector<Piece>> arguments;
  const std::function<void(const Node&)> add_pieces = [&](const Node& node) {
    const DepthGuard guard(depth_, node.position);
    if (node.syntax == Syntax::string) {
      arguments.back().emplace_back(characters_of(node.text));
    } else if (is_text(node)) {
      for (const Node* part : node.children) add_pieces(*part);
    } else {
      arguments.back().emplace_back(prints_ ? pinned(node) : expression(node, Use::effects));
    }
  };
  for (Node* const& argument : call.rest()) {
    if (argument->syntax == Syntax::spread && prints_) {
      for (JsValue& value : list({&argument, 1}, false)) arguments.push_back({std::move(value)});
    } else {
      arguments.emplace_back();
      add_pieces(argument->syntax == Syntax::spread ? (*argument)[0] : *argument);
    }
  }
  at(call);
  if (prints_) log_.write(LineComposer(context_).compose(arguments));
  return {operators_.undefined()};
}

}  // namespace polykern::ir::js
