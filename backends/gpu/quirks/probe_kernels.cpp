#include "backends/gpu/quirks/probe_kernels.hpp"

#include <array>
#include <cfloat>
#include <cmath>
#include <functional>
#include <vector>

#include "ir/lower/maths/formulas.hpp"

namespace polykern::gpu::probes {
namespace {

using ir::Element;
using ir::Op;
using ir::Term;
using Terms = std::vector<Term>;
using Pairs = std::vector<std::array<double, 2>>;

/// A cell for each pair of numbers, whose results are the components of one output, or else an output each.
Probe on_pairs(Element element, const Pairs& operands, const std::function<Terms(Term, Term)>& formulas,
               bool separate_outputs = false) {
  const auto cells = ir::Bounds::exactly(std::ssize(operands));
  ir::Builder builder({.inputs = {{element, {cells, ir::Bounds::exactly(2)}}}, .relaxed = false});
  builder.outline().grid[0] = cells;
  const auto operand = [&](std::int32_t index) {
    return Term{.builder = &builder, .value = builder.read(0, {builder.cell(0), builder.i32(index)})};
  };
  const Terms results = formulas(operand(0), operand(1));
  const auto count = static_cast<std::uint32_t>(results.size());
  builder.outline().outputs.assign(separate_outputs ? count : 1, {element, {separate_outputs ? 1 : count}});
  for (std::uint32_t index = 0; index < count; ++index) {
    builder.emit(separate_outputs ? index : 0, separate_outputs ? 0 : index, results[index].value);
  }
  Probe probe{std::move(builder).finish()};
  for (const auto& pair : operands) {
    for (const double number : pair)
      probe.input.push_back(static_cast<std::uint32_t>(ir::Constant::of(value_type(element), number).bits));
  }
  return probe;
}

Pairs pairs(int count, const std::function<std::array<double, 2>(int)>& pair) {
  Pairs made;
  for (int index = 0; index < count; ++index) made.push_back(pair(index));
  return made;
}

template <typename Value, std::size_t Count>
Value cycled(const std::array<Value, Count>& values, int index) {
  return values[static_cast<std::size_t>(index) % Count];
}

/// From 0 up to 1, in no simple order.
double scattered(int index) { return std::fmod(index * 0.6180339887, 1); }

Pairs special_pairs() {
  static constexpr std::array kValues{0.0, -0.0, 1.5, -2.0, 1.0 * FLT_MAX, ir::kInfinity, -ir::kInfinity, ir::kNaN};
  return pairs(64, [](int n) { return std::array{cycled(kValues, n), cycled(kValues, n / 8)}; });
}

}  // namespace

Probe products(std::uint64_t outputs) {
  const Pairs operands = pairs(64, [](int n) { return std::array{scattered(n) * 0x1p32, scattered(n + 64) * 0x1p32}; });
  const auto formulas = [=](Term a, Term b) {
    Terms results{a * b};
    while (results.size() < outputs) results.push_back(results.back() + a);
    return results;
  };
  return on_pairs(Element::u32, operands, formulas, true);
}

Probe copies() {
  const Pairs operands = pairs(2 * 254, [](int n) {
    const double power = std::ldexp(n % 2 == 0 ? 1 : -1, n / 2 - 126);
    return std::array{power * (n % 2 == 0 ? 1 : 2 - FLT_EPSILON), power * (1 + scattered(n))};
  });
  return on_pairs(Element::f32, operands, [](Term a, Term b) { return Terms{a, b, a}; });
}

Probe special_values() {
  return on_pairs(Element::f32, special_pairs(), [](Term a, Term b) {
    const Term order = select(!(a < b), a.like(1), 0) + select(unequal(a, a), a.like(2), 0);
    return Terms{a, a - b, a * b, a * 0, binary(Op::sub, a, a), lesser(a, b), order};
  });
}

Probe special_roots() {
  Probe probe = on_pairs(Element::f32, special_pairs(),
                         [](Term a, Term b) { return Terms{a / b, a.apply(Op::sqrt), a.apply(Op::rsqrt)}; });
  probe.tolerance = 1e-6F;
  return probe;
}

Probe rounding_errors() {
  const Pairs operands = pairs(256, [](int n) { return std::array{1 + scattered(n), scattered(n + 256) / 1000}; });
  return on_pairs(Element::f32, operands,
                  [](Term a, Term b) { return Terms{a + b - a - b, a * a - 2, a + 0x1p20 - 0x1p20, a * 3 * 7}; });
}

Probe exact_quotients() {
  const Pairs operands = pairs(1024, [](int n) {
    const double root = std::ldexp(2048 + 2 * n + 1, cycled(std::array{-62, 0, 63}, n) - 11);
    const double divisor = std::floor(2048 * (1 + scattered(n)));
    return std::array{root, divisor};
  });
  return on_pairs(Element::f32, operands, [](Term a, Term b) {
    return Terms{a * a * 0.5 / (a * a), a * b / b, (a * a).apply(Op::sqrt), a * a / a};
  });
}

Probe exponentials() {
  Pairs operands =
      pairs(508, [](int n) { return std::array{scattered(n) * 175 - 87, std::ldexp(1 + scattered(n), n / 2 - 126)}; });
  for (const double special : {0.0, -0.0, 1.0, -1.0, 89.0, -200.0, ir::kInfinity, -ir::kInfinity, ir::kNaN}) {
    operands.push_back({special, special});
  }
  Probe probe =
      on_pairs(Element::f32, operands, [](Term a, Term b) { return Terms{a.apply(Op::exp), b.apply(Op::log)}; });
  probe.tolerance = 8e-6F;
  return probe;
}

Probe counting(std::uint32_t iterations, std::size_t cells) {
  return on_pairs(Element::u32, Pairs(cells, {1.0 * iterations, 1}), [](Term limit, Term step) {
    ir::Builder& builder = *limit.builder;
    const std::uint32_t count = builder.add_slot({ir::Type::f32});
    builder.for_(builder.i32(0), lesser(limit, kLongLoop).to(ir::Type::i32).value, 1, [&](ir::Value, ir::Label) {
      builder.store(count, (step.with(builder.load(count)) + step.to(ir::Type::f32)).value);
    });
    return Terms{step.with(builder.load(count)).to(ir::Type::u32)};
  });
}

// Two cells in three read their own element back. The third reads where its neighbour stored, and must find 0.
Probe scattered_stores() {
  const auto place = [](int n) { return std::floor(scattered(n) * 1000); };
  const Pairs operands = pairs(16, [&](int n) { return std::array{place(n), place(n % 3 == 1 ? n - 1 : n)}; });
  return on_pairs(Element::u32, operands, [](Term stored, Term loaded) {
    ir::Builder& builder = *stored.builder;
    const std::uint32_t array = builder.add_slot({ir::Type::u32, 1000});
    const Term index = lesser(stored, 999);
    builder.store(array, index.to(ir::Type::i32).value, (index + 1).value);
    return Terms{loaded.with(builder.load(array, lesser(loaded, 999).to(ir::Type::i32).value))};
  });
}

Probe shuffles(std::uint32_t subgroup_size, std::uint32_t invocations) {
  ir::Builder builder({.outputs = {{Element::u32}}, .group = {invocations, {invocations, 1, 1}}});
  builder.outline().grid[0] = ir::Bounds::exactly(2 * std::int64_t{invocations});
  const Term cell = term(builder, builder.group(0)) * invocations + term(builder, builder.invocation());
  Term digest = cell;
  for (std::uint32_t mask = 1; mask < subgroup_size; mask *= 2) {
    const ir::Value theirs =
        builder.append({.op = Op::shuffle_xor, .result = cell.value, .operands = {digest.value, builder.u32(mask)}});
    digest = digest * 31 + digest.with(theirs);
  }
  builder.put(0, cell.to(ir::Type::i32).value, digest.value);
  return {std::move(builder).finish()};
}

}  // namespace polykern::gpu::probes
