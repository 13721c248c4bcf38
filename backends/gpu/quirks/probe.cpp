#include "backends/gpu/quirks/probe.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "backends/common/cache.hpp"
#include "backends/common/errors.hpp"
#include "backends/gpu/quirks/probe_kernels.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern::gpu {
namespace {

using ir::Op;
using ir::Term;
using ir::Type;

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

/// Turns the workaround for floats on, and raises its level, until the driver's optimiser changes no result.
void find_barriers(const Prober& prober, Quirks& quirks) {
  const auto keeps_floats = [&] {
    return prober.is_right(tempting_identities()) && !prober.is_wrong(probes::special_values()) &&
           !prober.is_wrong(probes::rounding_errors());
  };
  if (!quirks.rewritten_floats) {
    if (keeps_floats()) return;
    quirks.rewritten_floats = true;
    quirks.float_barriers = FloatBarriers::constants;
  }
  using enum FloatBarriers;
  for (const FloatBarriers level : {constants, comparisons, values, operations}) {
    if (level < quirks.float_barriers) continue;
    quirks.float_barriers = level;
    if (keeps_floats()) return;
  }
  backend::decline("the driver's floats lack NaN, the infinities, -0 or 24 bits of precision");
}

/// A fault is assumed absent only while it is tried, and each probe relies on what the earlier ones found.
Quirks run_probes(backend::Device& device, const CompileAssuming& compile, const Quirks& known, GroupSizes groups) {
  Quirks found = known;
  found.unordered_zeros = true;
  const Prober prober{.allocate = std::bind_front(&backend::Device::allocate, &device),
                      .compile = [&](const ir::Kernel& kernel) { return compile(kernel, found); },
                      .wait = std::bind_front(&backend::Device::wait, &device)};
  const auto look_for = [&](bool Quirks::* quirk, const Probe& probe) {
    found.*quirk = known.*quirk;
    found.*quirk = found.*quirk || !prober.passes(probe);
  };

  look_for(&Quirks::unfused_fma, rounding_error_of_a_square());
  find_barriers(prober, found);
  prober.require(shared_numbers(), "the driver gets whole scalars or reads at constant places wrong");
  prober.require(probes::scattered_stores(), "the driver mixes up the local arrays of neighbouring cells");
  prober.require(probes::products(), "the driver's integers lack 32 bits");
  prober.require(probes::copies(), "the driver changes the floats that it moves");
  look_for(&Quirks::inexact_division, quotients());
  prober.require(probes::exact_quotients(), "the driver's quotients or roots are too far off to be corrected");
  prober.require(probes::special_roots(), "the driver's quotients or roots lose NaN or the infinities");
  look_for(&Quirks::unordered_zeros, extremes());
  look_for(&Quirks::inaccurate_exp_log, probes::exponentials());
  if (const std::uint32_t size = groups.subgroup; size > 1)
    look_for(&Quirks::wrong_subgroups, probes::shuffles(size, size * std::clamp(groups.invocations / size, 1U, 4U)));
  find_loop_budget(prober, found);
  return found;
}

}  // namespace

void find_loop_budget(const Prober& prober, Quirks& quirks) {
  const auto fewest_iterations = [&](std::uint32_t iterations, std::size_t cells) {
    return std::ranges::min(prober.run(probes::counting(iterations, cells))[0]);
  };
  // Neighbours may share the budget, so these cells fill any vector that a driver runs together.
  constexpr std::size_t kNeighbors = 16;
  const bool forced = std::exchange(quirks.cut_loops, false);
  std::uint32_t budget = fewest_iterations(kLongLoop, 1);
  if (budget == kLongLoop) {
    quirks.cut_loops = forced;
    return;
  }
  while (budget > 0 && fewest_iterations(budget, kNeighbors) != budget) budget /= 2;
  quirks.cut_loops = true;
  quirks.loop_budget = budget;
  prober.require_cut_reported(probes::counting(kLongLoop, kNeighbors));
}

Quirks probe(backend::Device& device, const CompileAssuming& compile, const Quirks& known, GroupSizes groups) {
  return backend::cached_or(device.identity() + " probe", [&] { return run_probes(device, compile, known, groups); });
}

backend::Properties with_findings(backend::Properties properties, const Quirks& quirks) {
  constexpr std::array kLevels{"constants", "comparisons", "values", "operations"};
  const char* const level = kLevels.at(static_cast<std::size_t>(quirks.float_barriers));
  properties.insert(properties.end(), {{"fused_fma", quirks.unfused_fma ? "0" : "1"},
                                       {"exact_division", quirks.inexact_division ? "0" : "1"},
                                       {"ordered_zeros", quirks.unordered_zeros ? "0" : "1"},
                                       {"hidden_from_driver", quirks.rewritten_floats ? level : "nothing"}});
  return with_quirks(std::move(properties), quirks);
}

}  // namespace polykern::gpu
