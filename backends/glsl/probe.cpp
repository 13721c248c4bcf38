#include "backends/glsl/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "backends/common/cache.hpp"
#include "ir/interpret.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern::glsl {
namespace {

using ir::Op;
using ir::Term;
using ir::Type;

/// Twice what Mesa's software drivers allow, and under a millisecond on a GPU.
constexpr std::uint32_t kLongLoop = 1 << 17;
constexpr std::uint32_t kMultiplier = 1664525;

/// A kernel of a few cells, and the scalars that keep its operands from the driver's optimiser.
struct Question {
  ir::Kernel kernel;
  std::vector<std::uint64_t> scalars;
  std::vector<float> input{};

  [[nodiscard]] std::int32_t cells() const { return static_cast<std::int32_t>(kernel.grid[0].low); }
  [[nodiscard]] std::size_t answers() const {
    return std::size_t{kernel.outputs[0].components()} * static_cast<std::size_t>(cells());
  }
};

using Terms = std::vector<Term>;

Question ask(const std::vector<double>& operands, const std::function<Terms(const Terms&)>& formulas) {
  ir::Builder builder({.scalars = std::vector<ir::Scalar>(operands.size()), .relaxed = false});
  std::vector<std::uint64_t> scalars;
  Terms terms;
  for (std::uint32_t index = 0; const double operand : operands) {
    scalars.push_back(ir::Constant::of(Type::f32, operand).bits);
    terms.push_back({.builder = &builder, .value = builder.scalar(index++)});
  }
  const Terms answers = formulas(terms);
  builder.outline().outputs = {{ir::Element::f32, {static_cast<std::uint32_t>(answers.size())}}};
  for (std::uint32_t index = 0; const Term answer : answers) builder.emit(0, index++, answer.value);
  return {std::move(builder).finish(), std::move(scalars)};
}

/// The factor's square is 1 + 2^-11 + 2^-24, and rounding loses the last term.
constexpr double kFactor = 1 + 0x1p-12;
constexpr double kRoundedSquare = 1 + 0x1p-11;

Question rounding_error_of_a_square() {
  return ask({kFactor, -kRoundedSquare}, [](const Terms& x) {
    return Terms{x[0].with(x[0].builder->apply(Op::fma, {x[0].value, x[0].value, x[1].value}))};
  });
}

/// A zero that an optimiser finds only by unrolling a loop.
Term worked_out_zero(Term like) {
  ir::Builder& builder = *like.builder;
  const std::uint32_t slot = builder.add_slot({.type = Type::f32});
  builder.store(slot, builder.f32(2));
  builder.for_(builder.i32(0), builder.i32(2), 1,
               [&](ir::Value, ir::Label) { builder.store(slot, (like.with(builder.load(slot)) - 1).value); });
  return like.with(builder.load(slot));
}

/// What optimisers like to rewrite, on the operands for which that is wrong.
Question tempting_identities() {
  return ask({ir::kInfinity, ir::kNaN, -0.0, kFactor, kRoundedSquare}, [](const Terms& x) {
    const auto [infinity, nan, minus_zero, factor, square] = std::array{x[0], x[1], x[2], x[3], x[4]};
    const auto number = [&](Term condition) { return select(condition, factor, square); };
    const Term minus_one_or_zero = select(factor < 0, bits_of(factor.like(-1)), 0);
    return Terms{binary(Op::sub, infinity, infinity),
                 infinity * 0,
                 -factor * 0,
                 minus_zero + 0,
                 0 - abs(minus_zero),
                 factor / 0,
                 infinity * worked_out_zero(factor),
                 factor / worked_out_zero(factor),
                 infinity * ((bits_of(factor) << 1) & 1).to(Type::f32),
                 factor - abs(factor),
                 abs(factor) - factor,
                 factor * factor - square,
                 factor + 0x1p23 - 0x1p23,
                 factor + infinity - infinity,
                 factor * 0x1p100 * 0x1p100 * 0x1p-100,
                 number(binary(Op::ne, nan, nan)),
                 number((!(nan < factor)) & (square > 1)),
                 number(abs(nan) >= 0),
                 number(abs(nan) >= -1),
                 (minus_one_or_zero >> 23).to(Type::f32),
                 select(nan < factor, factor, nan),
                 select(factor < nan, factor, nan)};
  });
}

/// What a compiler may treat apart because it is the same in all cells: whole scalars, and reads at constant places.
Question shared_numbers() {
  const ir::Scalar whole{Type::i32, bounds_of(Type::i32)};
  const ir::Scalar without_sign{Type::u32, bounds_of(Type::u32)};
  const std::vector<float> input{2, 3, 5, 7, 11, 13, 17};
  ir::Builder builder({.inputs = {{ir::Element::f32, {ir::Bounds::exactly(std::ssize(input))}}},
                       .scalars = {whole, without_sign, whole, without_sign},
                       .outputs = {{ir::Element::f32, {8}}}});
  for (std::uint32_t index = 0; index < 4; ++index) {
    builder.emit(0, index, builder.convert(Type::f32, builder.scalar(index)));
    builder.emit(0, 4 + index, builder.read(0, {builder.constant(Type::i32, 1 + index)}));
  }
  return {std::move(builder).finish(), std::vector<std::uint64_t>(4, 0xF0000000), input};
}

/// Neighbouring cells, which may run in lockstep, store at different places.
Question local_arrays() {
  return ask({7}, [](const Terms& x) {
    ir::Builder& builder = *x[0].builder;
    builder.outline().grid[0] = ir::Bounds::exactly(8);
    const std::uint32_t array = builder.add_slot({.type = Type::f32, .length = 8});
    const Term cell = x[0].with(builder.cell(0));
    builder.store(array, cell.value, x[0].value);
    return Terms{cell.with(builder.load(array, (cell & 5).value))};
  });
}

/// A product with a rounded inverse gets many of these wrong, and the last one flushed to zero.
Question quotients() {
  return ask({3, 0x1.8p127}, [](const Terms& x) {
    Term digest = bits_of(x[0]);
    for (int step = 0; step < 32; ++step) {
      const Term dividend = x[0] + 7 * step;
      digest = (digest * 31 + bits_of(dividend / (x[0] + (38 + step)))) * 31 + bits_of(dividend / 41);
    }
    return Terms{(digest & 0xFFFFFF).to(Type::f32), x[1] * 0.75 / x[1]};
  });
}

Question extremes() {
  return ask({0.0, -0.0, ir::kNaN}, [](const Terms& x) {
    return Terms{lesser(x[0], x[1]),  lesser(x[1], x[0]), greater(x[0], x[1]),
                 greater(x[1], x[0]), lesser(x[0], x[2]), greater(x[2], x[0])};
  });
}

/// Steps a generator, which no optimiser can skip ahead, and gives both halves of its state.
Question long_loop() {
  return ask({kLongLoop}, [](const Terms& x) {
    ir::Builder& builder = *x[0].builder;
    const std::uint32_t slot = builder.add_slot({.type = Type::u32});
    const auto state = [&] { return x[0].with(builder.load(slot)); };
    builder.for_(builder.i32(0), x[0].to(Type::i32).value, 1,
                 [&](ir::Value, ir::Label) { builder.store(slot, (state() * kMultiplier + 1).value); });
    return Terms{(state() >> 16).to(Type::f32), (state() & 0xFFFF).to(Type::f32)};
  });
}

/// 0 if no number of turns gives that state.
std::uint32_t turns_to_reach(const std::vector<float>& halves) {
  std::uint32_t state = 0;
  for (std::uint32_t turns = 1; turns <= kLongLoop; ++turns) {
    state = state * kMultiplier + 1;
    if (static_cast<float>(state >> 16U) == halves[0] && static_cast<float>(state & 0xFFFFU) == halves[1]) return turns;
  }
  return 0;
}

class Examiner {
 public:
  Examiner(backend::Device& device, const Compiler& compile, const Behaviour& at_best)
      : device_(device), compile_(compile), found_(at_best) {}

  Behaviour examine() && {
    found_.exact_division = true;
    found_.fused_fma =
        found_.fused_fma && unless_declined(false, [&] { return is_right(rounding_error_of_a_square()); });
    find_hiding();
    require(shared_numbers(), "the driver gets whole scalars or reads at constant places wrong");
    require(local_arrays(), "the driver mixes up the local arrays of neighbouring cells");
    found_.exact_division = is_right(quotients());
    found_.ordered_zeros = true;
    found_.ordered_zeros = is_right(extremes());
    find_loop_budget();
    return found_;
  }

 private:
  [[nodiscard]] std::vector<float> answer(const Question& question) const {
    std::vector<float> answers(question.answers());
    const std::unique_ptr<backend::Program> program = compile_(question.kernel, found_);
    const std::unique_ptr<backend::Buffer> output = device_.allocate(ir::Element::f32, answers.size());
    auto* const handle = reinterpret_cast<polykern_buffer*>(output.get());
    const std::unique_ptr<backend::Buffer> source = device_.allocate(ir::Element::f32, question.input.size());
    source->upload(question.input.data());
    const std::int64_t length = std::ssize(question.input);
    const polykern_input input{reinterpret_cast<polykern_buffer*>(source.get()), &length};
    const polykern_launch launch{sizeof launch, {question.cells(), 1, 1}, &input, question.scalars.data(), &handle};
    device_.wait(program->launch(backend::Launch(launch)).id);
    output->download(answers.data());
    return answers;
  }

  [[nodiscard]] bool is_right(const Question& question) const {
    std::vector<float> expected(question.answers());
    ir::HostArguments arguments{.grid = {question.cells(), 1, 1}, .scalars = question.scalars};
    if (!question.input.empty()) arguments.inputs = {{question.input.data(), {std::ssize(question.input)}}};
    interpret(question.kernel, arguments, {expected.data()});
    return std::ranges::equal(answer(question), expected, [](float got, float wanted) {
      return std::isnan(wanted) ? std::isnan(got) : got == wanted && std::signbit(got) == std::signbit(wanted);
    });
  }

  /// `otherwise`, if the device declines what is tried.
  static bool unless_declined(bool otherwise, const std::function<bool()>& attempt) {
    try {
      return attempt();
    } catch (const backend::Error& error) {
      if (error.status != POLYKERN_UNSUPPORTED) throw;
      return otherwise;
    }
  }

  /// What the device declines cannot go wrong.
  void require(const Question& question, const std::string& otherwise) const {
    if (!unless_declined(true, [&] { return is_right(question); }))
      throw backend::Error(POLYKERN_UNSUPPORTED, otherwise);
  }

  void find_hiding() {
    for (const gpu::Hiding hiding : {gpu::Hiding::nothing, gpu::Hiding::constants, gpu::Hiding::comparisons,
                                     gpu::Hiding::values, gpu::Hiding::operations}) {
      if (hiding < found_.hiding) continue;
      found_.hiding = hiding;
      if (is_right(tempting_identities())) return;
    }
    throw backend::Error(POLYKERN_UNSUPPORTED,
                         "the driver's floats lack NaN, the infinities, -0 or 24 bits of precision");
  }

  void find_loop_budget() {
    const std::uint32_t turns = turns_to_reach(answer(long_loop()));
    if (turns == kLongLoop) return;
    found_.loop_budget = turns;
    if (unless_declined(true, [&] { return answer(long_loop()).empty(); })) return;
    throw backend::Error(POLYKERN_UNSUPPORTED,
                         "the driver cuts long loops short, and a shader cannot tell when it has");
  }

  backend::Device& device_;
  const Compiler& compile_;
  Behaviour found_;
};

std::string saved(const Behaviour& found) {
  return fmt::format("{:d} {:d} {:d} {} {}", found.fused_fma, found.exact_division, found.ordered_zeros,
                     static_cast<int>(found.hiding), found.loop_budget.value_or(kLongLoop));
}

std::optional<Behaviour> restored(const std::string& text) {
  Behaviour found;
  int hiding = 0;
  std::uint32_t turns = 0;
  std::istringstream words(text);
  words.imbue(std::locale::classic());
  if (!(words >> found.fused_fma >> found.exact_division >> found.ordered_zeros >> hiding >> turns))
    return std::nullopt;
  found.hiding = static_cast<gpu::Hiding>(hiding);
  if (turns != kLongLoop) found.loop_budget = turns;
  return found;
}

}  // namespace

Behaviour probe(backend::Device& device, const Compiler& compile, std::string_view identity, const Behaviour& at_best) {
  const std::string key = fmt::format("probe {}", identity);
  if (const std::optional<Behaviour> known = restored(backend::cached(key).value_or(""))) return *known;
  const Behaviour found = Examiner(device, compile, at_best).examine();
  backend::remember(key, saved(found));
  return found;
}

backend::Properties describe(const Behaviour& behaviour) {
  constexpr std::array kHidden{"nothing", "constants", "comparisons", "values", "operations"};
  return {{"fused_fma", behaviour.fused_fma ? "1" : "0"},
          {"exact_division", behaviour.exact_division ? "1" : "0"},
          {"ordered_zeros", behaviour.ordered_zeros ? "1" : "0"},
          {"hidden_from_driver", kHidden[static_cast<std::size_t>(behaviour.hiding)]},
          {"loop_budget", behaviour.loop_budget ? std::to_string(*behaviour.loop_budget) : "none"}};
}

}  // namespace polykern::glsl
