#include "backends/gpu/quirks/probe.hpp"

#include <array>
#include <bit>

#include "backends/common/cache.hpp"
#include "backends/common/errors.hpp"
#include "backends/gpu/quirks/prober.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern::gpu {
namespace {

using ir::Op;
using ir::Term;
using ir::Type;

constexpr std::uint32_t kMultiplier = 1664525;

using Terms = std::vector<Term>;

/// One cell, which gives `formulas` of some floats. Those are scalars, so that no optimiser knows them.
Probe on_scalars(const std::vector<double>& operands, const std::function<Terms(const Terms&)>& formulas) {
  ir::Builder builder({.scalars = std::vector<ir::Scalar>(operands.size()), .relaxed = false});
  std::vector<std::uint64_t> scalars;
  Terms terms;
  for (std::uint32_t index = 0; const double operand : operands) {
    scalars.push_back(ir::Constant::of(Type::f32, operand).bits);
    terms.push_back({.builder = &builder, .value = builder.scalar(index++)});
  }
  const Terms results = formulas(terms);
  builder.outline().outputs = {{ir::Element::f32, {static_cast<std::uint32_t>(results.size())}}};
  for (std::uint32_t index = 0; const Term result : results) builder.emit(0, index++, result.value);
  return {std::move(builder).finish(), std::move(scalars)};
}

/// The factor's square is 1 + 2^-11 + 2^-24, and rounding loses the last term.
constexpr double kFactor = 1 + 0x1p-12;
constexpr double kRoundedSquare = 1 + 0x1p-11;

Probe rounding_error_of_a_square() {
  return on_scalars({kFactor, -kRoundedSquare}, [](const Terms& x) {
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
Probe tempting_identities() {
  return on_scalars({ir::kInfinity, ir::kNaN, -0.0, kFactor, kRoundedSquare}, [](const Terms& x) {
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

/// What a compiler may treat specially because it is the same in all cells: whole scalars, and reads at constant
/// places.
Probe shared_numbers() {
  const ir::Scalar whole{Type::i32, bounds_of(Type::i32)};
  const ir::Scalar without_sign{Type::u32, bounds_of(Type::u32)};
  TensorWords input;
  for (const double prime : {2, 3, 5, 7, 11, 13, 17})
    input.push_back(static_cast<std::uint32_t>(ir::Constant::of(Type::f32, prime).bits));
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
Probe local_arrays() {
  return on_scalars({7}, [](const Terms& x) {
    ir::Builder& builder = *x[0].builder;
    builder.outline().grid[0] = ir::Bounds::exactly(8);
    const std::uint32_t array = builder.add_slot({.type = Type::f32, .length = 8});
    const Term cell = x[0].with(builder.cell(0));
    builder.store(array, cell.value, x[0].value);
    return Terms{cell.with(builder.load(array, (cell & 5).value))};
  });
}

/// A product with a rounded inverse gets many of these wrong, and the last one flushed to zero.
Probe quotients() {
  return on_scalars({3, 0x1.8p127}, [](const Terms& x) {
    Term digest = bits_of(x[0]);
    for (int step = 0; step < 32; ++step) {
      const Term dividend = x[0] + 7 * step;
      digest = (digest * 31 + bits_of(dividend / (x[0] + (38 + step)))) * 31 + bits_of(dividend / 41);
    }
    return Terms{(digest & 0xFFFFFF).to(Type::f32), x[1] * 0.75 / x[1]};
  });
}

Probe extremes() {
  return on_scalars({0.0, -0.0, ir::kNaN}, [](const Terms& x) {
    return Terms{lesser(x[0], x[1]),  lesser(x[1], x[0]), greater(x[0], x[1]),
                 greater(x[1], x[0]), lesser(x[0], x[2]), greater(x[2], x[0])};
  });
}

/// Steps a generator, which no optimiser can skip ahead, and gives both halves of its state.
Probe long_loop() {
  return on_scalars({kLongLoop}, [](const Terms& x) {
    ir::Builder& builder = *x[0].builder;
    const std::uint32_t slot = builder.add_slot({.type = Type::u32});
    const auto state = [&] { return x[0].with(builder.load(slot)); };
    builder.for_(builder.i32(0), x[0].to(Type::i32).value, 1,
                 [&](ir::Value, ir::Label) { builder.store(slot, (state() * kMultiplier + 1).value); });
    return Terms{(state() >> 16).to(Type::f32), (state() & 0xFFFF).to(Type::f32)};
  });
}

/// 0 if no number of iterations gives that state.
std::uint32_t iterations_to_reach(const TensorWords& halves) {
  const auto is = [&](std::size_t half, std::uint32_t bits) {
    return std::bit_cast<float>(halves[half]) == static_cast<float>(bits);
  };
  std::uint32_t state = 0;
  for (std::uint32_t iterations = 1; iterations <= kLongLoop; ++iterations) {
    state = state * kMultiplier + 1;
    if (is(0, state >> 16U) && is(1, state & 0xFFFFU)) return iterations;
  }
  return 0;
}

/// Raises the level that `prober` assumes until the driver's optimiser changes no result.
void find_barriers(const Prober& prober, Quirks& quirks) {
  using enum FloatBarriers;
  for (const FloatBarriers level : {none, constants, comparisons, values, operations}) {
    if (level < quirks.float_barriers) continue;
    quirks.float_barriers = level;
    quirks.integer_barriers = level != none;
    if (prober.is_right(tempting_identities())) return;
  }
  backend::decline("the driver's floats lack NaN, the infinities, -0 or 24 bits of precision");
}

void find_loop_budget(const Prober& prober, Quirks& quirks) {
  const std::uint32_t iterations = iterations_to_reach(prober.run(long_loop())[0]);
  if (iterations == kLongLoop) return;
  quirks.loop_budget = iterations;
  quirks.idle_exits = true;
  prober.require_cut_reported(long_loop());
}

/// Each ability is assumed while it is tried, and each probe relies on what the earlier ones found.
Behavior run_probes(backend::Device& device, const CompileAssuming& compile, Behavior found) {
  const Prober prober{.allocate = std::bind_front(&backend::Device::allocate, &device),
                      .compile = [&](const ir::Kernel& kernel) { return compile(kernel, found); },
                      .wait = std::bind_front(&backend::Device::wait, &device)};
  Arithmetic& arithmetic = found.arithmetic;
  arithmetic.division = ir::Division::exact;
  if (arithmetic.fma == ir::Fma::fused && !prober.passes(rounding_error_of_a_square()))
    arithmetic.fma = ir::Fma::absent;
  find_barriers(prober, found.quirks);
  prober.require(shared_numbers(), "the driver gets whole scalars or reads at constant places wrong");
  prober.require(local_arrays(), "the driver mixes up the local arrays of neighbouring cells");
  if (!prober.is_right(quotients())) arithmetic.division = ir::Division::approximate;
  arithmetic.ordered_zeros = true;
  arithmetic.ordered_zeros = prober.is_right(extremes());
  find_loop_budget(prober, found.quirks);
  return found;
}

}  // namespace

Behavior probe(backend::Device& device, const CompileAssuming& compile, const Behavior& at_best) {
  return backend::cached_or(device.identity() + " probe", [&] { return run_probes(device, compile, at_best); });
}

backend::Properties with_findings(backend::Properties properties, const Behavior& behavior) {
  constexpr std::array kLevels{"nothing", "constants", "comparisons", "values", "operations"};
  const auto& [arithmetic, quirks] = behavior;
  properties.insert(properties.end(),
                    {{"fused_fma", arithmetic.fma == ir::Fma::fused ? "1" : "0"},
                     {"exact_division", arithmetic.division == ir::Division::exact ? "1" : "0"},
                     {"ordered_zeros", arithmetic.ordered_zeros ? "1" : "0"},
                     {"hidden_from_driver", kLevels[static_cast<std::size_t>(quirks.float_barriers)]},
                     {"loop_budget", quirks.loop_budget ? std::to_string(*quirks.loop_budget) : "none"}});
  return properties;
}

}  // namespace polykern::gpu
