// The control flow of a kernel in C++. Each body is called once, while tracing. C++'s own `if` and `for` work on host
// values, and so choose or repeat code at that time.
#pragma once

#include <polykern/lambda/aggregate_variable.hpp>
#include <polykern/lambda/value.hpp>

#include <functional>
#include <utility>

namespace polykern {

/// A loop, for a jump out of those inside it. A loop's body may take one as its last parameter.
struct Loop {
  detail::trace::Handle handle;
};

namespace detail {

template <typename Body, typename... Arguments>
void run_body(Body& body, const Arguments&... arguments) {
  static_assert(std::is_void_v<decltype(body(arguments...))>,
                "`return` only leaves this lambda, and its value would be lost: use polykern::return_ to end the "
                "cell, or assign to a Var");
  body(arguments...);
}

template <typename Body, typename... Counter>
void run_iteration(Body& body, trace::Handle loop, const Counter&... counter) {
  if constexpr (std::invocable<Body&, Counter..., Loop>) {
    run_body(body, counter..., Loop{loop});
  } else {
    static_assert(std::invocable<Body&, Counter...>, "the body of for_ takes an Int, and that of while_ nothing");
    run_body(body, counter...);
  }
}

/// The integer that a function takes first, if it says so.
template <typename R, typename First, typename... Others>
  requires Traced<std::remove_cvref_t<First>> && std::integral<TypeOf<std::remove_cvref_t<First>>>
TypeOf<std::remove_cvref_t<First>> first_integer(const std::function<R(First, Others...)>&);

template <typename Body, typename Otherwise>
struct CounterOf {
  using Type = Otherwise;
};
template <typename Body, typename Otherwise>
  requires requires(const Body& body) { first_integer(std::function(body)); }
struct CounterOf<Body, Otherwise> {
  using Type = decltype(first_integer(std::function(std::declval<const Body&>())));
};

template <typename A>
concept WholeBound = Operand<A> && std::integral<TypeOf<A>>;

/// What a body that takes `auto` counts in. Bounds that are no integers get an error of their own.
template <typename Begin, typename End>
using CommonBound = std::conditional_t<WholeBound<Begin> && WholeBound<End>, Common<Begin, End>, std::int32_t>;

template <typename Step>
auto step_of(const Step& step) {
  if constexpr (Traced<Step>) {
    return step.handle();
  } else {
    return static_cast<double>(step);
  }
}

/// Between two lambdas, of which only one runs.
template <typename A, typename B>
auto choose(const Bool& condition, const A& if_true, const B& if_false, trace::Where where) {
  using First = Plain<std::decay_t<std::invoke_result_t<A>>>;
  using Second = Plain<std::decay_t<std::invoke_result_t<B>>>;
  const trace::Handle test = condition.handle();
  if constexpr (Operand<First> && Operand<Second>) {
    using T = Joined<First, Second>;
    return Value<T>(trace::choose(
        test, traced_type<T>(), [&] { return handle_of(if_true()); }, [&] { return handle_of(if_false()); }, where));
  } else {
    using Whole = std::common_type_t<First, Second>;
    Var<Whole> chosen;
    trace::branch(test, true, [&] { chosen = Whole(if_true()); }, where);
    trace::branch(test, false, [&] { chosen = Whole(if_false()); }, where);
    return Whole(chosen);
  }
}

/// Between two aggregates, member by member.
template <typename A>
A choose_members(const Bool& condition, const A& if_true, const A& if_false) {
  A chosen = if_true;
  const Leaves<A> others(if_false);
  for (std::size_t place = 0; const Leaf* leaf : Leaves<A>(chosen).all) {
    leaf->hold(
        trace::compute("select", leaf->type(), {condition.handle(), leaf->handle(), others.all[place++]->handle()}));
  }
  return chosen;
}

}  // namespace detail

/// What `if_` gives, to go on with `else_if_` or `else_`.
class Branch {
 public:
  Branch(detail::trace::Handle taken, detail::trace::Handle end) : taken_(taken), end_(end) {}

  /// Runs the body in those of the other cells where the condition holds. That is a `Bool`, or a lambda that gives one.
  /// All that is traced between the last branch and this one counts as the condition, and has effects in the other
  /// cells only.
  template <typename Condition, typename Body>
  Branch else_if_(const Condition& condition, Body&& body,
                  std::source_location where = std::source_location::current()) && {
    if constexpr (std::invocable<Condition>) {
      const Bool holds = detail::choose(Bool(taken_), [] { return false; }, condition, where);
      return std::move(*this).else_if_(holds, body, where);
    } else {
      const Bool holds = condition;  // NOLINT(performance-unnecessary-copy-initialization)
      detail::trace::skip_since(end_, taken_);
      const Bool chosen = !Bool(taken_) && holds;
      const detail::trace::Handle taken = (Bool(taken_) || holds).handle();
      return {taken, detail::trace::branch(chosen.handle(), true, [&] { detail::run_body(body); }, where)};
    }
  }

  /// Runs the body in the other cells.
  template <typename Body>
  void else_(Body&& body, std::source_location where = std::source_location::current()) && {
    detail::trace::branch(taken_, false, [&] { detail::run_body(body); }, where);
  }

 private:
  detail::trace::Handle taken_;  ///< Whether the cell has run a body.
  detail::trace::Handle end_;
};

/// Runs the body in the cells where the condition holds.
template <typename Body>
Branch if_(const Bool& condition, Body&& body, std::source_location where = std::source_location::current()) {
  const detail::trace::Handle taken = condition.handle();
  return {taken, detail::trace::branch(taken, true, [&] { detail::run_body(body); }, where)};
}

/// One of two values, vectors or structs. Given two lambdas, it runs only the one that is chosen.
template <typename A, typename B = detail::Plain<A>>
[[nodiscard]] auto select(const Bool& condition, const A& if_true, const B& if_false,
                          std::source_location where = std::source_location::current()) {
  if constexpr (detail::Numeric<A> && detail::Numeric<B>) {
    return detail::compute<detail::Joined<A, B>>("select", condition, if_true, if_false);
  } else if constexpr (std::invocable<A> && std::invocable<B>) {
    return detail::choose(condition, if_true, if_false, where);
  } else if constexpr (requires { typename std::common_type_t<detail::Plain<A>, detail::Plain<B>>; }) {
    return detail::choose_members<std::common_type_t<detail::Plain<A>, detail::Plain<B>>>(condition, if_true, if_false);
  } else {
    static_assert(detail::kNever<A>, "select takes two values, or two lambdas");
  }
}

/// For each component, that of one of two vectors or scalars.
template <detail::Shaped Conditions, detail::Numeric A, detail::Numeric B = A>
  requires std::same_as<detail::TypeOf<Conditions>, bool>
[[nodiscard]] auto select(const Conditions& conditions, const A& if_true, const B& if_false) {
  return detail::compute<detail::Joined<A, B>>("select", conditions, if_true, if_false);
}

/// Counts from `begin` by `step` while short of `end`: below it, or with a negative step above it. The bounds are
/// integers, and are read once. So is the step, and if the kernel computes it as 0, there are no iterations. A body
/// that takes `auto` gets the bounds' common type.
template <typename Begin, typename End, typename Step, typename Body>
  requires(detail::Operand<Step> || std::is_enum_v<Step>)
void for_(const Begin& begin, const End& end, const Step& step, const Body& body,
          std::source_location where = std::source_location::current()) {
  static_assert(detail::WholeBound<Begin> && detail::WholeBound<End>,
                "the bounds of for_ are integers: count the iterations with an Int, or use while_");
  static_assert(!detail::Traced<Step> || detail::WholeBound<Step>,
                "the step of for_ is an integer: count the iterations with an Int, or use while_");
  using Counter = typename detail::CounterOf<Body, detail::CommonBound<Begin, End>>::Type;
  const auto iteration = [&](detail::trace::Handle loop, detail::trace::Handle counter) {
    detail::run_iteration(body, loop, Value<Counter>(counter));
  };
  detail::trace::count(detail::handle_of(begin), detail::handle_of(end), detail::step_of(step),
                       detail::traced_type<Counter>(), iteration, where);
}

/// The same, by 1.
template <typename Begin, typename End, typename Body>
  requires(!detail::Operand<Body>)
void for_(const Begin& begin, const End& end, const Body& body,
          std::source_location where = std::source_location::current()) {
  for_(begin, end, 1, body, where);
}

/// `test` is a lambda, since it is evaluated before every iteration.
template <typename Test, typename Body>
void while_(const Test& test, const Body& body, std::source_location where = std::source_location::current()) {
  static_assert(std::invocable<Test>, "the test of while_ is evaluated before every iteration, so it must be a lambda");
  detail::trace::loop([&] { return Bool(test()).handle(); },
                      [&](detail::trace::Handle loop) { detail::run_iteration(body, loop); }, where);
}

/// Leaves the innermost loop, or the one given.
inline void break_(std::source_location where = std::source_location::current()) {
  detail::trace::jump(nullptr, false, where);
}
inline void break_(const Loop& loop, std::source_location where = std::source_location::current()) {
  detail::trace::jump(&loop.handle, false, where);
}
/// Goes to the next iteration of the innermost loop, or of the one given.
inline void continue_(std::source_location where = std::source_location::current()) {
  detail::trace::jump(nullptr, true, where);
}
inline void continue_(const Loop& loop, std::source_location where = std::source_location::current()) {
  detail::trace::jump(&loop.handle, true, where);
}

}  // namespace polykern
