// The branches and loops of a trace.
#include <polykern/detail/trace.hpp>

#include <fmt/format.h>
#include <polykern/error.hpp>

#include <algorithm>
#include <cmath>

#include "core/lambda/tracer.hpp"
#include "ir/evaluate.hpp"
#include "ir/term.hpp"

namespace polykern::detail::trace {
namespace {

using core::converted;
using core::Tracer;
using ir::Op;

void count_iteration(Tracer& tracer, std::uint32_t iterations, ir::Label end) {
  ir::Builder& builder = tracer.builder;
  const ir::Value made = builder.load(iterations);
  builder.if_(builder.apply(Op::le, {builder.u32(*tracer.settings.loop_max_iterations), made}), [&] {
    builder.fail(ir::Mistake::loop_limit);
    builder.break_(end);
  });
  builder.store(iterations, builder.apply(Op::add, {made, builder.u32(1)}));
}

/// It has the shape of a loop from JavaScript, and the same pass finds those that are counted.
void repeat(Tracer& tracer, const std::function<ir::Value()>& test, const std::function<void(Handle)>& body,
            const std::function<void()>& step, Where where) {
  ir::Builder& builder = tracer.builder;
  const std::uint32_t iterations = tracer.id(add_variable(Type::u32, 0));
  const auto iteration = [&](ir::Label end) {
    builder.if_(test(), {}, [&] { builder.break_(end); });
    tracer.at(where);
    if (tracer.settings.loop_max_iterations) count_iteration(tracer, iterations, end);
    builder.block([&](ir::Label next_iteration) {
      tracer.loops.push_back({end, next_iteration});
      tracer.in_scope(where, [&] { body(tracer.handle(static_cast<std::uint32_t>(tracer.loops.size() - 1))); });
      tracer.loops.pop_back();
    });
    step();
  };
  builder.loop([&](ir::Label end) { tracer.in_scope(where, [&] { iteration(end); }); });
}

/// A bound that is known counts as an i32 if it fits one, whatever its type.
ir::Value as_bound(ir::Builder& builder, ir::Value bound) {
  const std::optional<ir::Constant> known = builder.constant_of(bound);
  const bool is_small =
      known ? INT32_MIN <= known->real() && known->real() <= INT32_MAX : bound.type == ir::Type::boolean;
  return is_small ? converted(builder, ir::Type::i32, bound) : bound;
}

/// `end` in another type, where it stays beyond every counter that it was beyond, and a last step does not overflow.
ir::Value clamped_end(ir::Builder& builder, ir::Value end, ir::Type type, std::int64_t step) {
  const auto [least, most] = bounds_of(type);
  const auto beside = [&](Op op, std::int64_t bound) {
    end = builder.apply(op, {end, builder.constant(ir::Constant::of_integer(end.type, bound))});
  };
  if (size_of(end.type) >= size_of(type) && end.type != type) {
    beside(Op::min, most - std::max<std::int64_t>(step - 1, 0));
    if (!is_unsigned(end.type)) beside(Op::max, least - std::min<std::int64_t>(step + 1, 0));
  }
  return converted(builder, type, end);
}

/// Only a loop in i32 can be counted and scheduled, so that is the choice wherever it is enough.
ir::Type counter_type(ir::Value begin, ir::Value end, double step, Type taken_as) {
  const bool ends_in_i32 = end.type == ir::Type::i32 || taken_as == Type::i32;
  if (begin.type == ir::Type::i32 && ends_in_i32 && std::abs(step) <= INT32_MAX) return ir::Type::i32;
  return begin.type == ir::Type::u64 && end.type == ir::Type::u64 ? ir::Type::u64 : ir::Type::i64;
}

void require_countable(const ir::Builder& builder, ir::Value bound, Type taken_as, Where where) {
  const std::optional<ir::Constant> known = builder.constant_of(bound);
  if (!known || bound.type == ir::Type::i32 || taken_as == Type::i64 || taken_as == Type::u64) return;
  if (taken_as == Type::u32 && known->real() >= 0 && known->real() <= UINT32_MAX) return;
  Tracer::refuse(where,
                 fmt::format("the bound {} does not fit this loop's counter: let its body take a Long", known->real()));
}

void require_sign(const ir::Builder& builder, ir::Value begin, Type taken_as, Where where) {
  const std::optional<ir::Constant> known = builder.constant_of(begin);
  if (!known || known->real() >= 0 || (taken_as != Type::u32 && taken_as != Type::u64)) return;
  Tracer::refuse(where, fmt::format("this loop's counter is unsigned, and cannot start at {}: let its body take a Long",
                                    known->real()));
}

/// Where a loop starts and ends, in the type of its counter.
std::pair<ir::Value, ir::Value> bounds_for(Tracer& tracer, Handle begin, Handle end, double step, Type taken_as,
                                           Where where) {
  ir::Builder& builder = tracer.builder;
  const ir::Value first = as_bound(builder, tracer.value(begin));
  const ir::Value last = as_bound(builder, tracer.value(end));
  for (const ir::Value bound : {first, last}) require_countable(builder, bound, taken_as, where);
  require_sign(builder, first, taken_as, where);
  const ir::Type type = counter_type(first, last, step, taken_as);
  const ir::Value limit = clamped_end(builder, last, type, static_cast<std::int64_t>(step));
  return {converted(builder, type, first), limit};
}

ir::Term without_sign(ir::Term integer) {
  return integer.to(is_integer64(integer.type()) ? ir::Type::u64 : ir::Type::u32);
}

}  // namespace

std::uint64_t scope() { return Tracer::innermost_scope(); }

void allow_rebinding(std::uint64_t declared_in) {
  if (declared_in == scope()) return;
  throw InvalidError(
      "an In, an InOut or a row of one is assigned to inside a branch or loop, but it names the same elements in every "
      "cell and iteration: keep the row's index in a Var instead");
}

Handle branch(Handle condition, bool when, Callback<void()> body, Where where) {
  Tracer& tracer = Tracer::current();
  const auto arm = [&](bool which) {
    return [&, which] {
      if (which == when) tracer.in_scope(where, body);
    };
  };
  tracer.builder.if_(tracer.value(condition), arm(true), arm(false));
  const std::uint32_t mark = *tracer.marks.insert(tracer.builder.add_slot({ir::Type::boolean})).first;
  tracer.builder.store(mark, tracer.builder.boolean(false));
  return tracer.handle(mark);
}

void skip_since(Handle mark, Handle condition) {
  Tracer& tracer = Tracer::current();
  if (mark.scope != scope()) throw InvalidError("else_if_ must follow its if_ directly");
  tracer.builder.store(mark.id, tracer.value(condition));
}

Handle choose(Handle condition, Type type, Callback<Handle()> if_true, Callback<Handle()> if_false, Where where) {
  Tracer& tracer = Tracer::current();
  ir::Builder& builder = tracer.builder;
  const std::uint32_t chosen = builder.add_slot({tracer.type_of(type)});
  const auto give = [&](Callback<Handle()> body) {
    tracer.in_scope(where, [&] {
      const ir::Value value = tracer.value(body());
      if (value.type == ir::Type::f64) builder.outline().slots[chosen].type = value.type;
      builder.store(chosen, value);
    });
  };
  builder.if_(tracer.value(condition), [&] { give(if_true); }, [&] { give(if_false); });
  return tracer.handle(builder.load(chosen));
}

void loop(Callback<Handle()> test, Callback<void(Handle)> body, Where where) {
  Tracer& tracer = Tracer::current();
  repeat(tracer, [&] { return tracer.value(test()); }, body, [] {}, where);
}

void count(Handle begin, Handle end, double step, Type taken_as, Callback<void(Handle, Handle)> body, Where where) {
  Tracer& tracer = Tracer::current();
  ir::Builder& builder = tracer.builder;
  if (step == 0 || !ir::is_whole(step)) {
    Tracer::refuse(where,
                   fmt::format("the step of for_ is a whole number other than 0, not {}: count the iterations with "
                               "an Int and multiply, or use while_",
                               step));
  }
  const std::pair bounds = bounds_for(tracer, begin, end, step, taken_as, where);
  const ir::Value first = bounds.first;
  const ir::Value limit = bounds.second;
  const ir::Type type = first.type;
  const ir::Value stride = builder.constant(ir::Constant::of_integer(type, static_cast<std::int64_t>(step)));

  const std::uint32_t counter = builder.add_slot({type});
  builder.store(counter, first);
  const auto is_short = [&] {
    const ir::Value now = builder.load(counter);
    return step < 0 ? builder.apply(Op::lt, {limit, now}) : builder.apply(Op::lt, {now, limit});
  };
  const auto iteration = [&](Handle loop) { body(loop, convert(taken_as, tracer.handle(builder.load(counter)))); };
  const auto advance = [&] { builder.store(counter, builder.apply(Op::add, {builder.load(counter), stride})); };
  repeat(tracer, is_short, iteration, advance, where);
}

void count(Handle begin, Handle end, Handle step, Type taken_as, Callback<void(Handle, Handle)> body, Where where) {
  Tracer& tracer = Tracer::current();
  ir::Builder& builder = tracer.builder;
  const ir::Term stride = term(builder, as_bound(builder, tracer.value(step)));
  // Only a loop whose step is known can be scheduled.
  if (stride.type() == ir::Type::i32 && stride.known().value_or(0) != 0)
    return count(begin, end, *stride.known(), taken_as, body, where);
  const std::pair bounds = bounds_for(tracer, begin, end, 1, taken_as, where);

  // The loop counts the distance that is left, which cannot overflow. The counter may, but only after its last use.
  const ir::Term from = stride.with(bounds.first);
  const ir::Term to = stride.with(bounds.second);
  const ir::Term none = without_sign(from).like(0);
  const ir::Term distance = select(stride > 0, select(from < to, without_sign(to - from), none),
                                   select((stride < 0) & (to < from), without_sign(from - to), none));
  ir::Term size = without_sign(select(stride < 0, -stride, stride));
  if (size_of(size.type()) > size_of(none.type())) size = lesser(size, UINT32_MAX);
  size = size.to(none.type());

  const std::uint32_t counter = tracer.id(add_variable_from(tracer.handle(from.value)));
  const std::uint32_t left = tracer.id(add_variable_from(tracer.handle(distance.value)));
  const auto now = [&](std::uint32_t slot) { return term(builder, builder.load(slot)); };
  const auto iteration = [&](Handle loop) { body(loop, convert(taken_as, tracer.handle(builder.load(counter)))); };
  const auto advance = [&] {
    const ir::Term before = now(left);
    builder.store(left, (before - lesser(before, size)).value);
    builder.store(counter, (now(counter) + stride.to(from.type())).value);
  };
  repeat(tracer, [&] { return unequal(now(left), 0).value; }, iteration, advance, where);
}

void jump(const Handle* loop, bool to_next_iteration, Where where) {
  Tracer& tracer = Tracer::current();
  if (tracer.loops.empty()) {
    Tracer::refuse(
        where, to_next_iteration ? "there is no loop around this continue_" : "there is no loop around this break_");
  }
  const Tracer::Loop& target = loop != nullptr ? tracer.loops[tracer.id(*loop)] : tracer.loops.back();
  tracer.builder.break_(to_next_iteration ? target.next_iteration : target.end);
}

}  // namespace polykern::detail::trace
