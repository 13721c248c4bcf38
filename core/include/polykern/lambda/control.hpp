// The control flow of a kernel in C++. Each body is called once, while tracing. C++'s own `if` and `for` work on host
// values, and so choose or repeat code at that time.
#pragma once

#include <polykern/lambda/value.hpp>

namespace polykern {

/// What `if_` gives, to go on with `else_`.
class Branch {
 public:
  explicit Branch(const Bool& condition) : condition_(condition) {}

  /// Runs the body in the other cells.
  void else_(const std::function<void()>& body, std::source_location where = std::source_location::current()) && {
    detail::trace::branch(condition_.handle(), false, body, where);
  }

 private:
  Bool condition_;
};

/// Runs the body in the cells where the condition holds.
inline Branch if_(const Bool& condition, const std::function<void()>& body,
                  std::source_location where = std::source_location::current()) {
  detail::trace::branch(condition.handle(), true, body, where);
  return Branch(condition);
}

/// One of two values. Given two lambdas, it runs only the one that is chosen.
template <typename A, typename B>
auto select(const Bool& condition, const A& if_true, const B& if_false) {
  if constexpr (std::invocable<A> && std::invocable<B>) {
    Var<detail::Joined<std::invoke_result_t<A>, std::invoke_result_t<B>>> chosen;
    if_(condition, [&] { chosen = if_true(); }).else_([&] { chosen = if_false(); });
    return Value<detail::TypeOf<decltype(chosen)>>(chosen);
  } else {
    static_assert(detail::Operand<A> && detail::Operand<B>, "select takes two values, or two lambdas");
    using T = detail::Joined<A, B>;
    return Value<T>(detail::trace::compute(
        "select", {condition.handle(), detail::handle_as<T>(if_true), detail::handle_as<T>(if_false)}));
  }
}

/// A loop, for a jump out of those inside it. A loop's body may take one as its last parameter.
struct Loop {
  detail::trace::Handle handle;
};

namespace detail {

template <typename Body, typename... Counter>
void run_turn(const Body& body, trace::Handle loop, const Counter&... counter) {
  if constexpr (std::invocable<Body, Counter..., Loop>) {
    body(counter..., Loop{loop});
  } else {
    static_assert(std::invocable<Body, Counter...>, "the body of for_ takes an Int, and that of while_ nothing");
    static_assert(std::is_void_v<std::invoke_result_t<Body, Counter...>>,
                  "`return` only leaves this lambda: use polykern::return_");
    body(counter...);
  }
}

}  // namespace detail

/// Counts from `begin` by `step` while short of `end`: below it, or with a negative step above it.
template <typename Body>
void for_(const Int& begin, const Int& end, int step, const Body& body,
          std::source_location where = std::source_location::current()) {
  Var<std::int32_t> counter = begin;
  detail::trace::loop([&] { return (step < 0 ? counter > end : counter < end).handle(); },
                      [&](detail::trace::Handle loop) { detail::run_turn(body, loop, Int(counter)); },
                      [&] { counter += step; }, where);
}

/// The same, by 1.
template <typename Body>
  requires(!std::is_arithmetic_v<Body>)
void for_(const Int& begin, const Int& end, const Body& body,
          std::source_location where = std::source_location::current()) {
  for_(begin, end, 1, body, where);
}

/// `test` is a lambda, since it is evaluated before every turn.
template <typename Test, typename Body>
void while_(const Test& test, const Body& body, std::source_location where = std::source_location::current()) {
  static_assert(std::invocable<Test>, "the test of while_ is evaluated before every turn, so it must be a lambda");
  detail::trace::loop([&] { return Bool(test()).handle(); },
                      [&](detail::trace::Handle loop) { detail::run_turn(body, loop); }, [] {}, where);
}

/// Leaves the innermost loop, or the one given.
inline void break_(std::source_location where = std::source_location::current()) {
  detail::trace::jump(nullptr, false, where);
}
inline void break_(const Loop& loop, std::source_location where = std::source_location::current()) {
  detail::trace::jump(&loop.handle, false, where);
}
/// Goes to the next turn of the innermost loop, or of the one given.
inline void continue_(std::source_location where = std::source_location::current()) {
  detail::trace::jump(nullptr, true, where);
}
inline void continue_(const Loop& loop, std::source_location where = std::source_location::current()) {
  detail::trace::jump(&loop.handle, true, where);
}

}  // namespace polykern
