// The control flow of a kernel in C++. Each body is called once, while tracing. C++'s own `if` and `for` work on host
// values, and so choose or repeat code at that time.
#pragma once

#include <polykern/lambda/value.hpp>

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

}  // namespace detail

/// What `if_` gives, to go on with `else_`.
class Branch {
 public:
  explicit Branch(const Bool& condition) : condition_(condition) {}

  /// Runs the body in the other cells.
  template <typename Body>
  void else_(Body&& body, std::source_location where = std::source_location::current()) && {
    detail::trace::branch(condition_.handle(), false, [&] { detail::run_body(body); }, where);
  }

 private:
  Bool condition_;
};

/// Runs the body in the cells where the condition holds.
template <typename Body>
Branch if_(const Bool& condition, Body&& body, std::source_location where = std::source_location::current()) {
  detail::trace::branch(condition.handle(), true, [&] { detail::run_body(body); }, where);
  return Branch(condition);
}

/// One of two values. Given two lambdas, it runs only the one that is chosen.
template <typename A, typename B>
[[nodiscard]] auto select(const Bool& condition, const A& if_true, const B& if_false,
                          std::source_location where = std::source_location::current()) {
  if constexpr (std::invocable<A> && std::invocable<B>) {
    using T = detail::Joined<std::decay_t<std::invoke_result_t<A>>, std::decay_t<std::invoke_result_t<B>>>;
    return Value<T>(detail::trace::choose(
        condition.handle(), detail::traced_type<T>(), [&] { return detail::handle_of(if_true()); },
        [&] { return detail::handle_of(if_false()); }, where));
  } else {
    static_assert(detail::Operand<A> && detail::Operand<B>, "select takes two values, or two lambdas");
    return detail::compute<detail::Joined<A, B>>("select", condition, if_true, if_false);
  }
}

/// Counts from `begin` by `step` while short of `end`: below it, or with a negative step above it. The bounds are
/// integers, and are read once. The step is a whole number of the host's, other than 0. A body that takes `auto` gets
/// the bounds' common type.
template <typename Begin, typename End, typename Step, typename Body>
  requires(detail::Operand<Step> || std::is_enum_v<Step>)
void for_(const Begin& begin, const End& end, const Step& step, const Body& body,
          std::source_location where = std::source_location::current()) {
  static_assert(detail::WholeBound<Begin> && detail::WholeBound<End>,
                "the bounds of for_ are integers: count the iterations with an Int, or use while_");
  static_assert(!detail::Traced<Step>, "the step of for_ is known while tracing: for any other, use while_");
  using Counter = typename detail::CounterOf<Body, detail::CommonBound<Begin, End>>::Type;
  const auto iteration = [&](detail::trace::Handle loop, detail::trace::Handle counter) {
    detail::run_iteration(body, loop, Value<Counter>(counter));
  };
  detail::trace::count(detail::handle_of(begin), detail::handle_of(end), static_cast<double>(step),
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
