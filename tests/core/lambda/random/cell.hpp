// Runs a program for one cell. The same operators serve both dialects, so C++ itself decides each conversion.
#pragma once

#include <optional>
#include <tuple>
#include <variant>

#include "tests/core/lambda/random/dialects.hpp"

namespace polykern::test {

template <typename Dialect>
class Cell {
  template <typename T>
  using Value = typename Dialect::template Value<T>;
  template <template <typename...> typename List, template <typename> typename Each>
  using EveryType =
      List<Each<bool>, Each<int>, Each<unsigned>, Each<std::int64_t>, Each<std::uint64_t>, Each<float>, Each<double>>;
  template <typename T>
  using Var = typename Dialect::template Var<T>;
  template <typename T>
  using Maybe = std::optional<Var<T>>;
  using Number = EveryType<std::variant, Value>;

 public:
  /// Outside a loop, the counter is the cell's coordinate.
  Cell(const Program& program, const Value<int>& x, const Value<std::int64_t>& whole, const Value<float>& real)
      : program_(program), counters_{x}, array_{x, cast<int>(whole >> 32), 7, -x} {
    const std::array<Number, kVariables> first{x < 9, whole, whole >> 8, whole, whole, real, real};
    for (std::size_t index = 0; index < (program.has_doubles ? kVariables : kVariables - 1); ++index) {
      with_variable(index, [&]<typename T>(Maybe<T>& variable) { variable.emplace(as<T>(first.at(index))); });
    }
  }

  typename Dialect::Result run() {
    run(program_.body);
    return state();
  }

 private:
  template <typename T>
  static Value<T> cast(const auto& x) {
    return Dialect::template cast<T>(x);
  }
  template <typename T>
  static Value<T> as(const Number& number) {
    return std::visit([](const auto& x) { return cast<T>(x); }, number);
  }

  template <typename A>
  static constexpr bool kIsWhole = std::integral<detail::TypeOf<A>>;

  /// `long long` is another type than `int64_t` only by name.
  template <typename A>
  static Number number(const A& x) {
    if constexpr (std::is_integral_v<A>)
      return Number(std::in_place_type<detail::Canonical<A>>, x);
    else
      return Number(std::in_place_type<A>, x);
  }

  template <typename Use, std::size_t Index = 0>
  void with_variable(std::size_t index, const Use& use) {
    using T = std::tuple_element_t<Index, EveryType<std::tuple, std::type_identity_t>>;
    if (index == Index) return use.template operator()<T>(std::get<Index>(variables_));
    if constexpr (Index + 1 < kVariables) with_variable<Use, Index + 1>(index, use);
  }

  template <typename A, typename B>
  static Number apply(Operator op, const A& a, const B& b) {
    if constexpr (kIsWhole<A> && kIsWhole<B>) {
      if (op == Operator::divide) return number(Dialect::divide(a, b));
      if (op == Operator::remainder) return number(Dialect::remainder(a, b));
      if (op == Operator::bit_and) return number(a & b);
      if (op == Operator::bit_xor) return number(a ^ b);
      if (op == Operator::shift_left) return number(Dialect::shift_left(a, b));
      if (op == Operator::shift_right) return number(Dialect::shift_right(a, b));
      if (op == Operator::least) return number(Dialect::least(a, b));
    }
    switch (op) {
      case Operator::subtract: return number(a - b);
      case Operator::subtract_from: return number(b - a);
      case Operator::multiply: return number(a * b);
      case Operator::less: return number(a < b);
      case Operator::at_least: return number(a >= b);
      case Operator::equal: return number(a == b);
      case Operator::both: return number(a && b);
      default: return number(a + b);
    }
  }

  /// Most indices are in range, and those of 64 bits often only by their low 32.
  Var<int>& element(const Number& index) {
    const auto at = [&]<typename A>(const A& x) -> Var<int>& {
      if constexpr (kIsWhole<A>)
        return Dialect::at(array_, x & ~0x7FFFFFFC);
      else
        return Dialect::at(array_, cast<int>(x));
    };
    return std::visit(at, index);
  }

  Number evaluate(const Expression& expression) {
    std::vector<Number> x;
    x.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands) x.push_back(evaluate(operand));
    const auto binary = [&](const auto& a, const auto& b) { return apply(expression.op, a, b); };
    const auto choice = [&](const auto& a, const auto& b) { return number(Dialect::choose(as<bool>(x[0]), a, b)); };
    switch (expression.kind) {
      case Expression::Kind::element: return number(Value<int>(element(x[0])));
      case Expression::Kind::counter: return counters_.back();
      case Expression::Kind::negate: return std::visit([](const auto& a) { return number(-a); }, x[0]);
      case Expression::Kind::binary: return std::visit(binary, x[0], x[1]);
      case Expression::Kind::with_literal: return std::visit(binary, x[0], expression.literal);
      case Expression::Kind::choice: return std::visit(choice, x[1], x[2]);
      default: break;
    }
    std::optional<Number> result;
    with_variable(expression.variable, [&]<typename T>(const Maybe<T>& variable) {
      result.emplace(number(x.empty() ? Value<T>(*variable) : as<T>(x[0])));
    });
    return *result;
  }

  /// A few iterations, which may start beyond 32 bits.
  void count(const Statement& loop, const Number& from, const Number& span) {
    const auto iteration = [&](const Value<std::int64_t>& counter) {
      counters_.push_back(number(counter));
      try {
        run(loop.bodies[0]);
      } catch (...) {
        counters_.pop_back();
        throw;
      }
      counters_.pop_back();
    };
    const auto up_to = [&](const auto& begin) {
      const auto end = begin + ((as<int>(span) & 3) * loop.step);
      if (loop.variable < 4) return Dialect::count(begin, end, loop.step, iteration);
      Dialect::count(begin, end, loop.step * (1 + (as<int>(from) & 1)), iteration);
    };
    loop.variable % 2 == 0 ? up_to(as<int>(from) >> 8) : up_to(as<std::int64_t>(from) >> 8);
  }

  void run(const std::vector<Statement>& body) {
    for (const Statement& statement : body) run(statement);
  }

  void run(const Statement& statement) {
    const Number first = evaluate(statement.operands.front());
    const Number last = evaluate(statement.operands.back());
    const auto when_first = [&](const Body& body) { Dialect::branch(as<bool>(first), body, [] {}); };
    switch (statement.kind) {
      case Statement::Kind::assign:
        return with_variable(statement.variable, [&]<typename T>(Maybe<T>& variable) { *variable = as<T>(first); });
      case Statement::Kind::store: element(first) += as<int>(last); break;
      case Statement::Kind::exchange: {
        const auto old = element(first);  // NOLINT(performance-unnecessary-copy-initialization)
        element(first) = Value<int>(element(last));
        element(last) = old;
        break;
      }
      case Statement::Kind::branch:
        if (statement.variable % 2 == 0) {
          // The statements are the effects of the second condition.
          const auto second = [&] {
            return Dialect::branch(as<bool>(last), [&] { run(statement.bodies[1]); }, [] {}), as<bool>(last);
          };
          return Dialect::chain(
              as<bool>(first), [&] { run(statement.bodies[0]); }, second, [&] { element(first) += 1; });
        }
        return Dialect::branch(as<bool>(first), [&] { run(statement.bodies[0]); }, [&] { run(statement.bodies[1]); });
      case Statement::Kind::loop: return count(statement, first, last);
      case Statement::Kind::break_if: return when_first(Dialect::leave_loop);
      case Statement::Kind::continue_if: return when_first(Dialect::leave_iteration);
      case Statement::Kind::return_if: return when_first([&] { Dialect::leave(state()); });
    }
  }

  /// The bits of every variable and element, with one pattern for all NaNs.
  typename Dialect::Result state() {
    typename Dialect::Result result{};
    for (std::size_t index = 0; index < kVariables; ++index) {
      with_variable(index, [&]<typename T>(const Maybe<T>& variable) {
        if (!variable) return;
        if constexpr (std::floating_point<T>) {
          using Bits = std::conditional_t<sizeof(T) == sizeof(unsigned), unsigned, std::uint64_t>;
          const Value<T> x = *variable;
          result[index] = Dialect::choose(x == x, Dialect::template bits<Bits>(x), ~Bits{0});
        } else {
          result[index] = *variable;
        }
      });
    }
    for (std::size_t index = 0; index < kElements; ++index) result[kVariables + index] = array_[index];
    return result;
  }

  const Program& program_;
  std::vector<Number> counters_;
  typename Dialect::Array array_;
  EveryType<std::tuple, Maybe> variables_;
};

}  // namespace polykern::test
