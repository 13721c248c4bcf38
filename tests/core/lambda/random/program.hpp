// A random program, as a tree that names no type but those of its variables, literals and casts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace polykern::test {

/// Variable n has the n-th of bool, int, unsigned, int64_t, uint64_t, float and double.
inline constexpr std::size_t kVariables = 7;
/// The local array is of `int`.
inline constexpr std::size_t kElements = 4;

using Literal = std::variant<int, unsigned, long long, std::size_t, float, double>;

/// Those from `divide` on are for integers, and add any other operands.
enum class Operator : std::uint8_t {
  add,
  subtract,
  subtract_from,
  multiply,
  less,
  at_least,
  equal,
  both,
  divide,
  remainder,
  bit_and,
  bit_xor,
  shift_left,
  shift_right,
  least,
};

struct Expression {
  enum class Kind : std::uint8_t { variable, element, counter, cast, negate, binary, with_literal, choice };

  Kind kind = Kind::variable;
  std::size_t variable = 0;  ///< For a cast, the one whose type it gives.
  Operator op = Operator::add;
  Literal literal{};
  std::vector<Expression> operands{};
};

struct Statement {
  enum class Kind : std::uint8_t { assign, store, exchange, branch, loop, break_if, continue_if, return_if };

  Kind kind = Kind::assign;
  std::size_t variable = 0;
  int step = 1;
  std::vector<Expression> operands{};
  std::vector<std::vector<Statement>> bodies{};
};

struct Program {
  bool has_doubles = false;
  std::vector<Statement> body{};
};

Program random_program(std::uint64_t seed);
std::string to_text(const Program& program);

}  // namespace polykern::test
