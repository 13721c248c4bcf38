// Whatever a kernel computes must lie within what the range analysis says. RapidCheck draws a list of choices, from
// which a kernel is built, and shrinks that list if the interpreter meets a value outside its interval.
#include "ir/analysis/ranges.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <optional>

#include "ir/interpret.hpp"
#include "ir/js/numbers/growth.hpp"
#include "ir/print.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::ir {
namespace {

using Choices = std::vector<std::uint8_t>;

constexpr std::array<std::int32_t, 12> kElements{0, 1, -1, 2, 5, -7, 31, 100, -128, 65536, INT32_MAX, INT32_MIN};
/// Those that are far from the ends of 32 bits come first.
constexpr std::int32_t kSmallElements = 10;
constexpr std::int32_t kAllElements{kElements.size()};

/// Builds a kernel over one type. Once the choices run out, each is the simplest.
class KernelGenerator {
 public:
  KernelGenerator(Choices choices, Type type)
      : choices_(std::move(choices)),
        type_(type),
        b_({.grid = {Bounds::exactly(kElements.size()), Bounds::exactly(3), Bounds::exactly(1)},
            .inputs = {{Element::i32, {Bounds::exactly(kElements.size())}}},
            .outputs = {{Element::f32}}}),
        array_(b_.add_slot({type, 3})) {}

  Kernel run() && {
    values_ = {b_.convert(type_, b_.cell(0)), b_.convert(type_, b_.cell(1))};
    for (int count = 0; count < 3; ++count) {
      const Value start = number(1);
      variables_.push_back(b_.add_slot({type_}));
      b_.store(variables_.back(), start);
    }
    for (int count = 0; count < 3; ++count) statements(3, std::nullopt);
    Value total = b_.load(array_, b_.cell(1));
    for (const std::uint32_t slot : variables_) total = b_.apply(Op::add, {total, b_.load(slot)});
    b_.emit(0, 0, b_.convert(Type::f32, total));
    return std::move(b_).finish();
  }

 private:
  std::size_t below(std::size_t limit) { return next_ < choices_.size() ? choices_[next_++] % limit : 0; }
  template <typename T>
  T one_of(const std::vector<T>& items) {
    return items[below(items.size())];
  }

  Value constant() {
    const auto size = one_of<double>({0, 1, 1, 2, 2, 3, 5, 8, 31, 100, 65536, 0x1p31 - 1, 0x1p32 - 1, kUnbounded});
    return b_.constant(type_, below(4) == 3 ? -size : size);
  }

  Value integer(Value value) { return b_.cast(type_ == Type::number ? Op::wrap : Op::convert, Type::i32, value); }

  Value quotient(Value dividend, Value divisor) {
    const Value exact = b_.apply(Op::div, {dividend, divisor});
    return type_ == Type::number ? b_.apply(one_of<Op>({Op::floor, Op::ceil, Op::trunc}), {exact}) : exact;
  }

  /// A share of the way from one number to another, as in a bisection.
  Value between(Value low, Value high) {
    const Value way = b_.apply(Op::sub, {high, low});
    if (below(2) == 0) return b_.apply(Op::add, {low, quotient(way, constant())});
    const Type type = one_of<Type>({Type::i32, Type::u32});
    const Value half = b_.apply(Op::shr, {b_.convert(type, integer(way)), b_.constant(type, 1)});
    return b_.apply(Op::add, {low, b_.convert(type_, half)});
  }

  Value number(int depth) {
    const std::size_t kind = below(depth > 0 ? 14 : 5);
    if (kind == 0 || (kind <= 2 && variables_.empty())) return constant();
    if (kind <= 2) return b_.load(one_of(variables_));
    if (kind == 3) return one_of(values_);
    if (kind == 4) return b_.convert(type_, b_.read(0, {b_.cell(0)}));
    const Value a = number(depth - 1);
    if (kind == 5) return b_.apply(one_of<Op>({Op::neg, Op::abs}), {a});
    if (kind == 6) return b_.load(array_, integer(a));
    const Value b = number(depth - 1);
    switch (kind) {
      case 7: return quotient(a, b);
      case 8: return b_.select(condition(depth - 1), a, b);
      case 9: return between(a, b);
      case 10: {
        const Op op = one_of<Op>({Op::bit_and, Op::bit_or, Op::bit_xor, Op::shl, Op::shr});
        return b_.convert(type_, b_.apply(op, {integer(a), integer(b)}));
      }
      default: return b_.apply(one_of<Op>({Op::add, Op::sub, Op::mul, Op::rem, Op::min, Op::max}), {a, b});
    }
  }

  Value condition(int depth) {
    const std::size_t kind = below(depth > 0 ? 7 : 1);
    if (kind <= 3) return b_.apply(one_of<Op>({Op::lt, Op::le, Op::eq, Op::ne}), {number(depth), number(0)});
    const Value first = condition(depth - 1);
    if (kind == 4) return b_.apply(Op::bit_not, {first});
    if (kind == 5) return b_.apply(one_of<Op>({Op::bit_and, Op::bit_or}), {first, condition(depth - 1)});
    // As `&&` and `||` are lowered.
    const std::uint32_t slot = b_.add_slot({Type::boolean});
    const auto arm = [&] { b_.store(slot, below(2) == 0 ? b_.boolean(below(2) == 0) : condition(depth - 1)); };
    b_.if_(first, arm, arm);
    return b_.load(slot);
  }

  void counted_loop(int depth) {
    const auto end = [&] { return b_.apply(Op::rem, {integer(number(1)), b_.i32(9)}); };
    const Value begin = end();
    const Value last = end();
    b_.for_(begin, last, one_of<int>({1, 2, -1, -3}), [&](Value counter, Label label) {
      values_.push_back(b_.convert(type_, counter));
      statements(depth, label);
      values_.pop_back();
    });
  }

  /// The count of its iterations is a variable, which the body sees, and which may be tested first or last.
  void open_loop(int depth) {
    const std::uint32_t iterations = b_.add_slot({type_});
    const Value most = b_.constant(type_, one_of<double>({1, 3, 6, 13}));
    const bool tests_last = below(3) == 2;
    b_.store(iterations, b_.constant(type_, 0));
    b_.loop([&](Label label) {
      const Value iteration = b_.load(iterations);
      const auto test = [&] { b_.if_(b_.apply(Op::lt, {iteration, most}), {}, [&] { b_.break_(label); }); };
      if (!tests_last) test();
      values_.push_back(iteration);
      b_.block([&](Label next_iteration) { statements(depth, below(2) == 0 ? label : next_iteration); });
      values_.pop_back();
      if (tests_last) test();
      b_.store(iterations, b_.apply(Op::add, {iteration, b_.constant(type_, one_of<double>({1, 1, 2}))}));
    });
  }

  void statement(int depth, std::optional<Label> exit) {
    const std::uint32_t slot = one_of(variables_);
    const auto arm = [&] {
      statements(depth - 1, exit);
      if (exit && below(3) == 2) b_.break_(*exit);
    };
    switch (below(depth > 0 ? 9 : 4)) {
      case 0:
      case 1: return b_.store(slot, b_.apply(one_of<Op>({Op::add, Op::sub}), {b_.load(slot), number(1)}));
      case 2: return b_.store(slot, number(2));
      case 3: {
        const Value index = integer(number(0));
        return b_.store(array_, index, number(1));
      }
      case 4: return counted_loop(depth - 1);
      case 5:
      case 6: return open_loop(depth - 1);
      default: return b_.if_(condition(1), arm, arm);
    }
  }

  void statements(int depth, std::optional<Label> exit) {
    for (std::size_t count = below(4); count > 0; --count) statement(depth, exit);
  }

  Choices choices_;
  std::size_t next_ = 0;
  Type type_;
  Builder b_;
  std::uint32_t array_;
  std::vector<std::uint32_t> variables_;
  std::vector<Value> values_;
};

/// Makes a kernel fail where an operand is outside its interval. The failure's line is the operand's number.
class Auditor : public Rewriter {
 public:
  /// A cell is checked until one of its numbers passes `limit`.
  Auditor(const Kernel& kernel, const Ranges& ranges, double limit)
      : Rewriter(kernel), ranges_(ranges), limit_(limit), excused_(builder().add_slot({Type::boolean})) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    for (std::size_t index = 0; index < instruction.operands.size(); ++index) {
      const Value operand = instruction.operands[index];
      const auto check = [&] { require(operand, ranges_.interval_at(instruction, index)); };
      require(operand, ranges_.interval_of(operand));
      if (instruction.op != Op::select || index == 0) {
        check();
      } else {
        // An arm's interval holds only where it is taken.
        const Value condition = mapped(instruction.operands[0]);
        builder().if_(index == 1 ? condition : builder().apply(Op::bit_not, {condition}), check);
      }
    }
    copy(instruction);
  }

 private:
  void require(Value operand, const Interval& interval) {
    Builder& b = builder();
    const auto real = [&](double value) { return b.constant(Type::f64, value); };
    const auto at_most = [&](Value low, Value high) { return b.apply(Op::le, {low, high}); };
    const auto both = [&](Value first, Value second) { return b.apply(Op::bit_and, {first, second}); };
    const Value value = operand.type == Type::boolean ? b.select(mapped(operand), real(1), real(0))
                                                      : b.convert(Type::f64, mapped(operand));
    const Value size = b.apply(Op::abs, {value});
    const Value finite = b.apply(Op::lt, {size, real(kUnbounded)});
    if (operand.type == Type::number) {
      b.if_(both(finite, at_most(real(limit_), size)), [&] { b.store(excused_, b.boolean(true)); });
    }
    if (interval.fraction) return;
    const Value negative = b.apply(Op::lt, {b.apply(Op::div, {real(1), value}), real(0)});
    const Value zero_holds = b.select(negative, b.boolean(interval.negative_zero), b.boolean(interval.zero));
    const Value within = both(both(at_most(real(interval.low), value), at_most(value, real(interval.high))),
                              b.apply(Op::eq, {b.apply(Op::trunc, {value}), value}));
    const Value holds = b.select(finite, b.select(b.apply(Op::eq, {value, real(0)}), zero_holds, within),
                                 b.boolean(interval.non_finite));
    b.set_position({.line = operand.id});
    b.if_(b.apply(Op::bit_or, {holds, b.load(excused_)}), {}, [&] { b.fail(Failure::mistake); });
  }

  const Ranges& ranges_;
  double limit_;
  std::uint32_t excused_;
};

void audit(const Kernel& kernel, const Ranges& ranges, std::int32_t elements = kAllElements) {
  std::array<float, kElements.size() * 3> results{};
  try {
    interpret(Auditor(kernel, ranges, kMaxWhole).run(),
              {.grid = {elements, 3, 1}, .inputs = {{kElements.data(), {kElements.size()}}}}, {results.data()});
  } catch (const CellFailure& failure) {
    RC_FAIL("value " + std::to_string(failure.position.line) + " leaves its interval at x = " +
            std::to_string(failure.cell[0]) + ", y = " + std::to_string(failure.cell[1]) + " in\n" + print(kernel));
  }
}

/// RC_PARAMS="max_success=10000 seed=7" makes for a longer run.
bool holds_for_kernels(Type type, const std::function<void(const Kernel&)>& property) {
  constexpr int kFullSize = 100;
  const auto lists =
      rc::gen::scale(4, rc::gen::container<Choices>(rc::gen::resize(kFullSize, rc::gen::arbitrary<std::uint8_t>())));
  return rc::check([&] { property(KernelGenerator(*lists, type).run()); });
}

TEST(Ranges, HoldEveryValueOfAKernel) {
  for (const Type type : {Type::i32, Type::u32, Type::number}) {
    EXPECT_TRUE(holds_for_kernels(type, [](const Kernel& kernel) { audit(kernel, Ranges(kernel)); }));
  }
}

TEST(Ranges, HoldEveryValueOfAPromotedKernel) {
  for (const Type type : {Type::i32, Type::u32, Type::number}) {
    EXPECT_TRUE(holds_for_kernels(type, [](const Kernel& draft) {
      const Kernel kernel = promote_slots(draft);
      audit(kernel, Ranges(kernel, {.promoted = true}));
    }));
  }
}

TEST(Ranges, HoldTheSumsThatLoopsBound) {
  EXPECT_TRUE(holds_for_kernels(Type::number, [](const Kernel& draft) {
    const Kernel kernel = promote_slots(draft);
    audit(kernel, js::ranges_with_growth(kernel), kSmallElements);
  }));
}

}  // namespace
}  // namespace polykern::ir
