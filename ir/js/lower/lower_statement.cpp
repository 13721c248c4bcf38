#include "ir/js/lower/lowering.hpp"
#include "ir/js/syntax/capped_loops.hpp"

namespace polykern::ir::js {

void Lowering::statements(std::span<Node* const> nodes) {
  for (const Node* node : nodes) {
    if (node != nullptr) statement(*node);
  }
}

void Lowering::statement(const Node& node) {
  const DepthGuard guard(depth_, node.position);
  const std::span children = node.children;
  count_steps(1 + node.declared.size(), node);
  at(node);
  switch (node.syntax) {
    case Syntax::expression: expression(node[0], Use::effects); break;
    case Syntax::declaration: declaration(node); break;
    case Syntax::block: in_scope(node.declared, [&] { statements(children); }); break;
    case Syntax::if_:
      builder_.if_(truth(expression(node[0])), [&] { statement(node[1]); }, [&] { statements(children.last(1)); });
      break;
    case Syntax::for_: in_scope(node.declared, [&] { for_statement(node); }); break;
    case Syntax::for_of: in_scope(node.declared, [&] { for_of(node); }); break;
    case Syntax::do_while:
      loop(node, node[0], limit_of(node), {}, {},
           [&] { builder_.if_(truth(expression(node[1])), {}, [&] { builder_.break_(labels_.at(&node).end); }); });
      break;
    case Syntax::switch_: switch_statement(node); break;
    case Syntax::labeled:
      builder_.block([&](Label label) {
        labels_[&node].end = label;
        statement(node[0]);
      });
      break;
    case Syntax::break_: builder_.break_(labels_.at(node.jump_target).end); break;
    case Syntax::continue_: builder_.break_(labels_.at(node.jump_target).next_iteration); break;
    case Syntax::return_: return_statement(node); break;
    default: break;  // A function's declaration is bound when its scope opens.
  }
}

void Lowering::declaration(const Node& node) {
  for (const Node* declarator : node.children) {
    const Node* value = declarator->children[1];
    if (value != nullptr) {
      bind((*declarator)[0], expression(*value), true);
    } else if (node.text != "var") {
      bind((*declarator)[0], {operators_.undefined()}, true);
    }
  }
}

std::optional<std::uint32_t> Lowering::limit_of(const Node& loop) const {
  const bool spared = module_.gpu_js && (!loop.capped || signature_.loop_max_iterations == 0U);
  return spared ? std::nullopt : signature_.loop_max_iterations;
}

void Lowering::loop(const Node& node, const Node& body, std::optional<std::uint32_t> limit,
                    const std::function<Value()>& test, const std::function<void()>& begin_iteration,
                    const std::function<void()>& end_iteration) {
  const std::uint32_t iterations = builder_.add_slot({.type = Type::number});
  if (limit) builder_.store(iterations, operators_.literal(0));
  builder_.loop([&](Label end) {
    labels_[&node].end = end;
    const auto count_iteration = [&] {
      at(node);
      const Value made = builder_.load(iterations);
      builder_.if_(builder_.apply(Op::le, {operators_.literal(*limit), made}), [&] {
        if (!module_.gpu_js) builder_.fail(Mistake::loop_limit);
        builder_.break_(end);
      });
      builder_.store(iterations, builder_.apply(Op::add, {made, operators_.literal(1)}));
    };
    if (limit && module_.gpu_js) count_iteration();
    const Value continues = test ? test() : builder_.boolean(true);
    builder_.if_(continues, {}, [&] { builder_.break_(end); });
    if (limit && !module_.gpu_js) count_iteration();
    if (begin_iteration) begin_iteration();
    builder_.block([&](Label next_iteration) {
      labels_[&node].next_iteration = next_iteration;
      statement(body);
    });
    end_iteration();
  });
}

void Lowering::for_statement(const Node& node) {
  statements(std::span(node.children).first(1));
  const std::optional<std::uint32_t> limit = limit_of(node);
  const std::optional<double> start = module_.gpu_js ? start_of_count(node) : std::nullopt;
  const auto test = [&] {
    if (node.children[1] == nullptr) return builder_.boolean(true);
    const Node& condition = node[1];
    if (!limit || !start) return truth(expression(condition));
    const JsValue counter = expression(condition[0]);
    const Value given = operators_.number(primitive(expression(condition[1]), condition[1]));
    const Value cap = operators_.literal(*start + *limit - (condition.text == "<=" ? 1 : 0));
    return truth(binary(condition.text, counter, {operators_.of(builder_.apply(Op::min, {given, cap}))}, condition));
  };
  loop(node, node[3], start ? std::nullopt : limit, test, {}, [&] {
    if (node.children[2] != nullptr) expression(node[2], Use::effects);
  });
}

void Lowering::for_of(const Node& node) {
  const JsValue array = pinned(node[1]);
  require_array(array, node[1]);
  flat_.note_array(array);
  const Value length = arrays_.length(array);
  const std::uint32_t counter = builder_.add_slot({.type = Type::number});
  builder_.store(counter, operators_.literal(0));
  const bool declares = node[0].syntax == Syntax::declaration;
  loop(
      node, node[2], limit_of(node), [&] { return builder_.apply(Op::lt, {builder_.load(counter), length}); },
      [&] { bind(declares ? node[0][0][0] : node[0], arrays_.element(array, builder_.load(counter)), declares); },
      [&] { builder_.store(counter, builder_.apply(Op::add, {builder_.load(counter), operators_.literal(1)})); });
}

// Each case's statements follow the end of a block, and the blocks are nested with the first case innermost. So one
// break goes to any case, and each falls through to the next.
void Lowering::switch_statement(const Node& node) {
  const JsValue value = expression(node[0]);
  const std::span cases = node.rest();
  std::vector<Label> entries(cases.size());
  const auto jump = [&] {
    Label otherwise = labels_.at(&node).end;
    for (std::size_t index = 0; index < cases.size(); ++index) {
      if (cases[index]->children[0] == nullptr) {
        otherwise = entries[index];
      } else {
        const Node& wanted = (*cases[index])[0];
        builder_.if_(truth(binary("===", value, expression(wanted), wanted)), [&] { builder_.break_(entries[index]); });
      }
    }
    builder_.break_(otherwise);
  };
  const std::function<void(std::size_t)> first_cases = [&](std::size_t count) {
    if (count == 0) return jump();
    const DepthGuard guard(depth_, cases[count - 1]->position);
    builder_.block([&](Label entry) {
      entries[count - 1] = entry;
      first_cases(count - 1);
    });
    statements(cases[count - 1]->rest());
    // gpu.js ends each case that has statements. Its GL modes long refused a `break` there, so programs leave it out.
    if (module_.gpu_js && !cases[count - 1]->rest().empty()) builder_.break_(labels_.at(&node).end);
  };
  in_scope(node.declared, [&] {
    builder_.block([&](Label end) {
      labels_[&node].end = end;
      first_cases(cases.size());
    });
  });
}

void Lowering::return_statement(const Node& node) {
  const Frame frame = frames_.back();
  if (node.children[0] != nullptr) {
    const JsValue value = expression(node[0], frame.use);
    at(node);
    if (frame.use == Use::value) frame.give(value);
  }
  builder_.break_(frame.end);
}

}  // namespace polykern::ir::js
