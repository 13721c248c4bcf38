#include "backends/gles2/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "backends/common/cache.hpp"
#include "backends/common/errors.hpp"
#include "backends/gles2/program.hpp"
#include "backends/gpu/quirks/prober.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern::gles2 {
namespace {

using gpu::kLongLoop;
using gpu::Probe;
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

/// Wrapping products use every bit of a float, and carry from each byte to the next.
Probe products(std::uint64_t outputs) {
  const Pairs operands = pairs(64, [](int n) { return std::array{scattered(n) * 0x1p32, scattered(n + 64) * 0x1p32}; });
  const auto formulas = [=](Term a, Term b) {
    Terms results{a * b};
    while (results.size() < outputs) results.push_back(results.back() + a);
    return results;
  };
  return on_pairs(Element::u32, operands, formulas, true);
}

/// The least and the greatest number of each exponent, and some between.
Probe copies() {
  const Pairs operands = pairs(2 * 254, [](int n) {
    const double power = std::ldexp(n % 2 == 0 ? 1 : -1, n / 2 - 126);
    return std::array{power * (n % 2 == 0 ? 1 : 2 - FLT_EPSILON), power * (1 + scattered(n))};
  });
  return on_pairs(Element::f32, operands, [](Term a, Term b) { return Terms{a, b, a}; });
}

Probe special_values() {
  static constexpr std::array kValues{0.0, -0.0, 1.5, -2.0, 1.0 * FLT_MAX, ir::kInfinity, -ir::kInfinity, ir::kNaN};
  const Pairs operands = pairs(64, [](int n) { return std::array{cycled(kValues, n), cycled(kValues, n / 8)}; });
  return on_pairs(Element::f32, operands, [](Term a, Term b) {
    const Term order = select(!(a < b), a.like(1), 0) + select(unequal(a, a), a.like(2), 0);
    return Terms{a, a - b, a * b, a * 0, binary(Op::sub, a, a), lesser(a, b), order};
  });
}

Probe rounding_errors() {
  const Pairs operands = pairs(256, [](int n) { return std::array{1 + scattered(n), scattered(n + 256) / 1000}; });
  return on_pairs(Element::f32, operands,
                  [](Term a, Term b) { return Terms{a + b - a - b, a * a - 2, a + 0x1p20 - 0x1p20, a * 3 * 7}; });
}

/// Quotients and roots of 12 bits, near 1 and at both ends of the range.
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

/// Each cell counts its iterations.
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

/// Neighbours store to different blocks of a long array. Mesa's softpipe takes the first one's counter for them all.
Probe scattered_stores() {
  const Pairs operands = pairs(16, [](int n) { return std::array{std::floor(scattered(n) * 1000), 1.0 + n}; });
  return on_pairs(Element::u32, operands, [](Term place, Term value) {
    ir::Builder& builder = *place.builder;
    const std::uint32_t array = builder.add_slot({ir::Type::u32, 1000});
    const Term index = lesser(place, 999).to(ir::Type::i32);
    builder.store(array, index.value, lesser(value, 255).value);
    return Terms{value.with(builder.load(array, index.value))};
  });
}

void find_loop_budget(const gpu::Prober& prober, Abilities& found) {
  const auto fewest_iterations = [&](std::uint32_t iterations, std::size_t cells) {
    return std::ranges::min(prober.run(counting(iterations, cells))[0]);
  };
  std::uint32_t budget = fewest_iterations(kLongLoop, 1);
  if (budget == kLongLoop) return;
  // Neighbours may share the budget, so these cells fill any group that a driver runs together.
  constexpr std::size_t kNeighbors = 64;
  while (budget > 0 && fewest_iterations(budget, kNeighbors) != budget) budget /= 2;
  found.loop_budget = budget;
  prober.require_cut_reported(counting(kLongLoop, kNeighbors));
}

/// ESSL 1.00 gives gl_FragCoord only medium precision. This finds how far along each axis it names the right texel.
std::uint64_t addressable_side(DeviceState& state, const egl::Current& gl, std::uint64_t claimed) {
  constexpr std::string_view kShader =
      "#version 100\nprecision highp float;\nvoid main() {\n  vec4 centre = gl_FragCoord;\n"
      "  float n = floor(centre.x) + floor(centre.y);\n"
      "  gl_FragColor = vec4(n - 256.0 * floor(n / 256.0), floor(n / 256.0), 0.0, 0.0) / 255.0;\n}\n";
  const egl::Name program =
      link_program(gl, {{GL_VERTEX_SHADER, egl::kVertexShader100}, {GL_FRAGMENT_SHADER, kShader}});
  gl->UseProgram(program.get());
  auto side = static_cast<std::int32_t>(std::min<std::uint64_t>(claimed, 1 << 16));
  for (const bool upright : {false, true}) {
    const egl::Extent2D extent = upright ? egl::Extent2D{1, side} : egl::Extent2D{side, 1};
    const egl::Name texture = make_texture(gl);
    gl->TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, extent.width, extent.height, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    state.canvas.attach(gl, std::array{texture.get()});
    state.canvas.draw(gl, extent);
    std::vector<std::array<std::uint8_t, 4>> texels(extent.texels());
    gl->ReadPixels(0, 0, extent.width, extent.height, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
    gl.check("probing coordinates");
    side = 0;
    for (const auto& texel : texels) {
      if (texel[0] + 256 * texel[1] != side) break;
      ++side;
    }
    if (side < 64) backend::decline("a fragment shader cannot tell which texel it computes");
  }
  return static_cast<std::uint64_t>(side);
}

bool claims_highp(const egl::Current& gl) {
  std::array<GLint, 2> range{};
  GLint precision = 0;
  gl->GetShaderPrecisionFormat(GL_FRAGMENT_SHADER, GL_HIGH_FLOAT, range.data(), &precision);
  return precision >= FLT_MANT_DIG - 1 && range[1] >= FLT_MAX_EXP - 1;
}

/// Each probe may rely on what the earlier ones found.
Abilities run_probes(const egl::Current& gl, const egl::Limits& claimed) {
  if (!claims_highp(gl)) return {.highp = 0};
  DeviceState state{gl.context(), egl::Canvas(gl, claimed.tile_texels)};
  Abilities& found = state.abilities;
  const gpu::Prober prober{
      .allocate = [&](Element element, std::uint64_t count) { return std::make_unique<Buffer>(state, element, count); },
      .compile = [&](const ir::Kernel& kernel) { return std::make_unique<Program>(state, kernel); }};
  // Assumes an ability, and keeps it if the probe then passes.
  const auto try_out = [&](std::uint64_t& ability, const Probe& probe) {
    ability = 1;
    ability = prober.passes(probe) ? 1 : 0;
  };

  const std::uint64_t side = addressable_side(state, gl, claimed.max_texture_size);
  if (!prober.passes(products(1))) {
    try_out(found.big_endian, products(1));
    if (found.big_endian == 0) return {.highp = 0};
  }
  find_loop_budget(prober, found);
  try_out(found.counter_indices, scattered_stores());

  Abilities offered{.draw_buffers = claimed.draw_buffers, .float_textures = 1};
  restrict_to_extensions(offered, claimed);
  found.draw_buffers = offered.draw_buffers;
  if (found.draw_buffers > 1 && !prober.passes(products(found.draw_buffers))) found.draw_buffers = 1;

  try_out(found.exact_exp2, copies());
  const bool packs = found.exact_exp2 != 0 || prober.passes(copies());
  found.special_values = packs && prober.passes(special_values()) ? 1 : 0;
  try_out(found.exact_division, exact_quotients());
  try_out(found.accurate_exp_log, exponentials());
  if (offered.float_textures != 0) try_out(found.float_textures, special_values());
  if (found.float_textures != 0) try_out(found.float_textures, copies());
  try_out(found.exact_rounding, rounding_errors());

  found.max_texture_size = side;
  found.texture_units = claimed.texture_units;
  return found;
}

}  // namespace

Abilities probe(egl::Context& context, const egl::Limits& claimed) {
  const egl::Current gl(context);
  const std::string key =
      fmt::format("probe\n{}\n{}\n{}", context.info().name, context.info().driver, gl.text(GL_EXTENSIONS));
  return backend::cached_or(key, [&] { return run_probes(gl, claimed); });
}

void restrict_to_extensions(Abilities& abilities, const egl::Limits& limits) {
  const auto has = [&](std::string_view name) { return limits.extensions.contains(name); };
  if (!has("GL_EXT_draw_buffers") && !has("GL_NV_draw_buffers")) abilities.draw_buffers = 1;
  if (!has("GL_OES_texture_float")) abilities.float_textures = 0;
}

}  // namespace polykern::gles2
