#include "tests/backends/support/random_kernel.hpp"

#include <optional>
#include <random>

#include "ir/builder.hpp"

namespace polykern::test {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;

constexpr std::uint32_t kResults = 3;

class Generator {
 public:
  Generator(const ir::Kernel& outline, unsigned seed, Type widest)
      : b_(outline), random_(seed), widest_(widest), array_(b_.add_slot({Type::i32, 5})) {}

  ir::Kernel run() && {
    values_ = {b_.cell(0), b_.cell(0), b_.cell(1)};
    for (std::uint32_t result = 0; result < kResults; ++result) variables_.push_back(b_.add_slot({Type::i32}));
    for (int part = 0; part < 3; ++part) statements(3, std::nullopt);
    for (std::uint32_t result = 0; result < kResults; ++result) b_.emit(0, result, b_.load(variables_[result]));
    return std::move(b_).finish();
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }
  template <typename T>
  T one_of(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }
  Value constant() { return b_.i32(one_of<int>({-3, -1, 0, 1, 2, 3, 4, 5, 40, 150, 290, INT32_MAX - 99})); }

  Value number(int depth) {
    const int deeper = depth - 1;
    switch (below(depth > 0 ? 12 : 4)) {
      case 0: return constant();
      case 1: return b_.load(one_of(variables_));
      case 2:
      case 3: return one_of(values_);
      case 4:
      case 5: return b_.apply(one_of<Op>({Op::add, Op::sub, Op::min, Op::max}), {number(deeper), number(deeper)});
      case 6:
      case 7:
        return b_.apply(one_of<Op>({Op::add, Op::mul, Op::min, Op::max, Op::div, Op::rem, Op::shl}),
                        {number(deeper), constant()});
      case 8: return b_.apply(one_of<Op>({Op::neg, Op::abs, Op::bit_not}), {number(deeper)});
      case 9: return b_.apply(Op::select, {condition(deeper), number(deeper), number(deeper)});
      case 10: return b_.read(0, {below(2) == 0 ? b_.cell(1) : number(0), number(depth)});
      default: return b_.load(array_, number(deeper));
    }
  }

  Value condition(int depth) {
    if (below(6) == 0) return b_.apply(one_of<Op>({Op::bit_and, Op::bit_or}), {condition(0), condition(0)});
    const Type type = one_of<Type>({Type::i32, Type::i32, Type::u32, widest_});
    return b_.apply(one_of<Op>({Op::lt, Op::lt, Op::le, Op::eq, Op::ne}),
                    {b_.convert(type, number(depth)), b_.convert(type, number(depth))});
  }

  /// Mixes a value into a result, so that little of the kernel is dead.
  void accumulate() {
    const std::uint32_t slot = variables_[random_() % kResults];
    const Value scaled = b_.apply(Op::mul, {b_.load(slot), b_.i32(3)});
    b_.store(slot, b_.apply(Op::add, {scaled, number(2)}));
  }

  void declare() {
    const std::uint32_t slot = b_.add_slot({Type::i32});
    if (below(4) != 0) b_.store(slot, number(1));
    variables_.push_back(slot);
  }

  void counted_loop(int depth) {
    const Value base = b_.apply(Op::min, {number(1), b_.i32(1000)});
    const auto begin = one_of<Value>({b_.i32(1), b_.cell(0), b_.apply(Op::max, {base, b_.i32(-1000)})});
    const Value iterations = below(2) == 0 ? b_.i32(3) : b_.apply(Op::bit_and, {number(1), b_.i32(3)});
    const int step = one_of<int>({1, 1, 2, -1});
    b_.for_(begin, b_.apply(step > 0 ? Op::add : Op::sub, {begin, iterations}), step,
            [&](Value counter, ir::Label label) {
              values_.push_back(counter);
              statements(depth, label);
              values_.pop_back();
            });
  }

  void open_loop(int depth) {
    const std::uint32_t iterations = b_.add_slot({Type::i32});
    b_.store(iterations, b_.i32(0));
    b_.loop([&](ir::Label label) {
      const Value iteration = b_.apply(Op::add, {b_.load(iterations), b_.i32(1)});
      b_.store(iterations, iteration);
      b_.if_(b_.apply(Op::lt, {b_.i32(3), iteration}), [&] { b_.break_(label); });
      values_.push_back(iteration);
      statements(depth, label);
      values_.pop_back();
    });
  }

  void jump(ir::Label loop) { below(2) == 0 ? b_.break_(loop) : b_.continue_(loop); }

  void branch(int depth, std::optional<ir::Label> loop) {
    const auto arm = [&] {
      if (below(4) != 0) statements(depth, loop);
      if (loop && below(3) == 0) jump(*loop);
    };
    b_.if_(condition(1), arm, arm);
  }

  void statement(int depth, std::optional<ir::Label> loop) {
    switch (below(depth > 0 ? 10 : 5)) {
      case 0: return declare();
      case 1: {
        const std::uint32_t slot = variables_.back();
        return b_.store(slot, below(2) == 0 ? number(1) : b_.apply(Op::add, {b_.load(slot), constant()}));
      }
      case 2: {
        const Value index = b_.apply(Op::rem, {number(1), b_.i32(6)});
        return b_.store(array_, index, number(1));
      }
      case 3:
      case 4: return accumulate();
      case 5: return counted_loop(depth - 1);
      case 6: return open_loop(depth - 1);
      default: return branch(depth - 1, loop);
    }
  }

  void statements(int depth, std::optional<ir::Label> loop) {
    const std::size_t in_scope = variables_.size();
    for (int count = 1 + below(3); count > 0; --count) statement(depth, loop);
    accumulate();
    variables_.resize(in_scope);
  }

  ir::Builder b_;
  std::mt19937 random_;
  Type widest_;
  std::uint32_t array_;
  std::vector<std::uint32_t> variables_;
  std::vector<Value> values_;
};

}  // namespace

Trial random_trial(unsigned seed, Type widest) {
  const Call call{.grid = {seed % 5 == 0 ? 45 : 601, 2, 1},
                  .inputs = {Array::mixed(seed % 4 < 2 ? ir::Element::i32 : ir::Element::i8, {2, 599})}};
  const ir::Kernel outline = outline_for(call, {{ir::Element::i32, {kResults}}});
  return {Generator(seed % 3 == 0 ? with_any_shape(outline) : outline, seed, widest).run(), call};
}

}  // namespace polykern::test
