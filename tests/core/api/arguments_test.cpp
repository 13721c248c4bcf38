// How C++ values reach a kernel.
#include <array>
#include <cmath>

#include "tests/core/mock_machine.hpp"

namespace {

/// The value of an expression of `n`.
double evaluate(const std::string& expression, const pk::Argument& n, pk::Settings settings = {}) {
  settings.output = {.x = 1};
  return reference().kernel("function (n) { return " + expression + "; }", settings)(n).item<double>();
}

pk::Argument array(const std::vector<pk::Argument>& items) { return pk::Argument::array(items); }

TEST(Arguments, WholeNumbersAreExactAtTheEdgesOfEveryBucket) {
  const pk::Kernel remainder = reference().kernel("function (n) { return n % 1000; }", {.output = {.x = 1}});
  for (const int power : {0, 15, 24, 31, 32, 52}) {
    for (const std::int64_t offset : {-1, 0, 1}) {
      for (const std::int64_t sign : {1, -1}) {
        const std::int64_t number = sign * ((std::int64_t{1} << power) + offset);
        EXPECT_EQ(remainder(number).item<int>(), number % 1000) << number;
      }
    }
  }
  EXPECT_EQ(remainder(1LL << 53).item<int>(), 992);
}

TEST(Arguments, AWholeNumberBeyondJavaScriptsIsRefused) {
  EXPECT_ERROR(InvalidError, "argument 'n': the whole number 9007199254740993", evaluate("n", (1LL << 53) + 1));
  EXPECT_ERROR(InvalidError, "beyond 2^53", evaluate("n", INT64_MIN));
  EXPECT_ERROR(InvalidError, "18446744073709551615", evaluate("n", UINT64_MAX));
}

TEST(Arguments, ADoubleIsAFractionUnlessThatMightRoundAWholeNumber) {
  EXPECT_EQ(evaluate("n", 0.1), static_cast<double>(0.1F));
  EXPECT_EQ(evaluate("n % 10", 16777217.0), 7);
  EXPECT_EQ(evaluate("n", 1e30), static_cast<double>(1e30F));
  EXPECT_TRUE(std::isnan(evaluate("n", std::nan(""))));
}

TEST(Arguments, BooleansAreBooleans) {
  EXPECT_EQ(evaluate("n === true ? 3 : 4", true), 3);
  EXPECT_EQ(evaluate("n ? 3 : 4", false), 4);
}

TEST(Arguments, ADeclaredIntegerIsWholeWhereItsValueIs) {
  // 4097 * 4097 is 16785409, which float32 rounds to an even number.
  const std::string last_digit = "(n * n) % 10";
  EXPECT_EQ(evaluate(last_digit, 4097.0, {.tactic = pk::Tactic::precision}), 8);
  EXPECT_EQ(evaluate(last_digit, 4097.0, {.argument_types = {"Integer"}}), 9);
  EXPECT_EQ(evaluate(last_digit, 4097.0F, {.argument_types = {{"n", "Integer"}}}), 9);
  EXPECT_EQ(evaluate(last_digit, 4097.0, {.strict_integers = true}), 9);
  EXPECT_EQ(evaluate("1 / n", -0.0, {.strict_integers = true}), -INFINITY);
}

TEST(Arguments, TheValueWinsOverADeclaredTypeThatContradictsIt) {
  EXPECT_EQ(evaluate("n", 2.5, {.argument_types = {"Integer"}}), 2.5);
  EXPECT_EQ(evaluate("n % 10", 16777217, {.argument_types = {"Float"}}), 7);
  EXPECT_EQ(evaluate("n[2]", Floats{1, 2, 3}, {.argument_types = {"Array2D(2)"}}), 3);
}

TEST(Arguments, ADeclarationMustNameAKnownTypeAndParameter) {
  EXPECT_ERROR(InvalidError, "'Int' declared for 'n'", evaluate("n", 1, {.argument_types = {"Int"}}));
  EXPECT_ERROR(InvalidError, "parameter 'm'", evaluate("n", 1, {.argument_types = {{"m", "Float"}}}));
  EXPECT_ERROR(InvalidError, "parameter 2", evaluate("n", 1, {.argument_types = {"Float", "Float"}}));
  EXPECT_ERROR(InvalidError, "'Array(5)' declared for 'c'", evaluate("n", 1, {.constant_types = {{"c", "Array(5)"}}}));
}

TEST(Arguments, HostRangesOfAnyKindAreArrays) {
  const Floats numbers{1, 2, 3};
  EXPECT_EQ(evaluate("n[1]", std::span(numbers).subspan(1)), 3);
  EXPECT_EQ(evaluate("n[1][0]", std::array<std::vector<double>, 2>{{{1}, {0.1}}}), 0.1);
  EXPECT_EQ(evaluate("n[0] + 2 * n[1]", std::vector<bool>{false, true}), 2);
  EXPECT_EQ(evaluate("n[0] % 10", std::vector<std::size_t>{UINT32_MAX}), 5);
  EXPECT_EQ(evaluate("n.length", Floats()), 0);
  EXPECT_EQ(evaluate("n[1][0] + n[0][1]", array({array({1, true}), array({2.5, 4})})), 3.5);
}

TEST(Arguments, AFaultyArrayIsReportedWithItsName) {
  const std::string ragged = "the array is ragged: one row has length 2 and another 1";
  const std::vector<Floats> rows{{1, 2}, {3}};
  EXPECT_ERROR(InvalidError, "argument 'n': " + ragged, evaluate("0", rows));
  EXPECT_ERROR(InvalidError, "constant 'c': " + ragged, evaluate("0", 1, {.constants = {{"c", rows}}}));
  EXPECT_ERROR(InvalidError, "argument 'n': " + ragged, evaluate("0", array({array({array({1, 2}), array({3})})})));
  EXPECT_ERROR(InvalidError, "a number and an array", evaluate("0", array({1, array({2})})));

  pk::Argument deep = 1;
  for (int depth = 0; depth < 6; ++depth) deep = array({deep});
  EXPECT_ERROR(InvalidError, "'n': a tensor has at most 5 axes", evaluate("0", deep));
}

TEST(Arguments, ThereMustBeOneForEachParameterWithoutADefault) {
  const pk::Kernel add = reference().kernel("function (a, b, c = 10) { return a + b + c; }", {.output = {.x = 1}});
  EXPECT_EQ(add.parameters(), (Names{"a", "b", "c"}));
  EXPECT_EQ(add(1, 2).item<int>(), 13);
  EXPECT_EQ(add(1, 2, 3).item<int>(), 6);
  EXPECT_ERROR(InvalidError, "argument 'b' is missing", add(1));
  EXPECT_ERROR(InvalidError, "too many arguments", add(1, 2, 3, 4));
}

TEST(Arguments, ConstantsOfEveryKindFollowThem) {
  const pk::Settings settings{
      .constants = {{"on", true}, {"big", 16777217}, {"half", 0.5}, {"ones", Floats{1, 2}}, {"tens", Floats{10, 20}}}};
  EXPECT_EQ(evaluate("this.constants.on ? this.constants.big % 10 + this.constants.half : 0", 0, settings), 7.5);
  EXPECT_EQ(evaluate("n[0] + this.constants.tens[1] + this.constants.ones[0]", Floats{300}, settings), 321);
}

}  // namespace
