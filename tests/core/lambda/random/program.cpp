#include "tests/core/lambda/random/program.hpp"

#include <array>
#include <random>
#include <sstream>

namespace polykern::test {
namespace {

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed), has_doubles_(seed % 3 == 2) {}

  Program program() { return {has_doubles_, statements(5, 2, false)}; }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  std::size_t variable() { return below(has_doubles_ ? kVariables : kVariables - 1); }

  Literal literal() {
    static constexpr auto kLiterals = std::to_array<Literal>({1,
                                                              3,
                                                              -7,
                                                              31,
                                                              65537,
                                                              INT32_MAX,
                                                              2U,
                                                              2654435761U,
                                                              5LL,
                                                              -1LL,
                                                              16807LL,
                                                              2147483647LL,
                                                              3000000000LL,
                                                              -(1LL << 40),
                                                              std::size_t{3},
                                                              std::size_t{1000},
                                                              std::size_t{1} << 32U,
                                                              std::size_t{0x9E3779B97F4A7C15},
                                                              0.1F,
                                                              -2.5F,
                                                              0.1,
                                                              -1.7,
                                                              1e9});
    // Without a `Double` in the kernel, a `double` of the host's would be a float.
    constexpr std::size_t kDoubles = 3;
    return kLiterals.at(below(kLiterals.size() - (has_doubles_ ? 0 : kDoubles)));
  }

  std::vector<Expression> expressions(std::size_t count, int depth) {
    std::vector<Expression> made(count);
    for (Expression& each : made) each = expression(depth);
    return made;
  }

  Expression expression(int depth) {
    using enum Expression::Kind;
    constexpr std::array kInner{element, cast, negate, choice, binary, binary, binary, with_literal, with_literal};
    if (depth == 0 || below(8) == 0) return {below(3) == 0 ? counter : Expression::Kind::variable, this->variable()};
    const Expression::Kind kind = kInner.at(below(kInner.size()));
    const auto op = static_cast<Operator>(below(static_cast<std::size_t>(Operator::least) + 1));
    const std::size_t operands = kind == choice ? 3 : 1 + (kind == binary ? 1 : 0);
    return {kind, this->variable(), op, literal(), expressions(operands, depth - 1)};
  }

  std::vector<Statement> statements(std::size_t count, int depth, bool in_loop) {
    std::vector<Statement> made(count);
    for (Statement& each : made) each = statement(depth, in_loop);
    return made;
  }

  Statement statement(int depth, bool in_loop) {
    using enum Statement::Kind;
    std::vector kinds{assign, assign, assign, assign, store, exchange};
    if (depth > 0) kinds.insert(kinds.end(), {branch, loop, loop});
    if (depth == 1) kinds.push_back(return_if);
    if (in_loop) kinds.insert(kinds.end(), {break_if, continue_if});
    constexpr std::array kSteps{1, 1, 2, -1, -3};
    Statement made{kinds.at(below(kinds.size())), variable(), kSteps.at(below(kSteps.size()))};
    const bool takes_two = made.kind == store || made.kind == exchange || made.kind == loop;
    made.operands = expressions(takes_two ? 2 : 1, made.kind == assign ? 3 : 2);
    if (made.kind == loop) made.bodies = {statements(2, depth - 1, true)};
    if (made.kind == branch) made.bodies = {statements(2, depth - 1, in_loop), statements(1, depth - 1, in_loop)};
    return made;
  }

  std::mt19937_64 random_;
  bool has_doubles_;
};

constexpr std::array kTypeNames{"bool", "int", "unsigned", "int64", "uint64", "float", "double"};

std::ostream& operator<<(std::ostream& out, const Expression& expression) {
  constexpr std::array kKinds{"variable", "element", "counter", "cast", "negate", "", "", "choice"};
  constexpr std::array kOperators{"+", "-", "from", "*", "<", ">=", "==", "&&", "/", "%", "&", "^", "<<", ">>", "min"};
  constexpr std::array kSuffixes{"", "U", "LL", "UZ", "F", "D"};
  using enum Expression::Kind;
  const Expression::Kind kind = expression.kind;
  out << '(' << kKinds.at(static_cast<std::size_t>(kind));
  if (kind == binary || kind == with_literal) out << kOperators.at(static_cast<std::size_t>(expression.op));
  if (kind == variable || kind == cast) out << ' ' << kTypeNames.at(expression.variable);
  for (const Expression& operand : expression.operands) out << ' ' << operand;
  const auto print = [&](auto literal) { out << ' ' << literal << kSuffixes.at(expression.literal.index()); };
  if (kind == with_literal) std::visit(print, expression.literal);
  return out << ')';
}

void print(std::ostream& out, const std::vector<Statement>& body, const std::string& indent) {
  constexpr std::array kKinds{"assign", "store", "exchange", "branch", "loop", "break if", "continue if", "return if"};
  for (const Statement& statement : body) {
    out << indent << kKinds.at(static_cast<std::size_t>(statement.kind));
    if (statement.kind == Statement::Kind::assign) out << ' ' << kTypeNames.at(statement.variable);
    if (statement.kind == Statement::Kind::loop) out << " by " << statement.step;
    for (const Expression& operand : statement.operands) out << ' ' << operand;
    out << '\n';
    for (const std::vector<Statement>& inner : statement.bodies) {
      if (&inner != statement.bodies.data()) out << indent << "else\n";
      print(out, inner, indent + "  ");
    }
  }
}

}  // namespace

Program random_program(std::uint64_t seed) { return Generator(seed).program(); }

std::string to_text(const Program& program) {
  std::ostringstream out;
  print(out, program.body, "");
  return out.str();
}

}  // namespace polykern::test
