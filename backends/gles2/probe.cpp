#include "backends/gles2/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "backends/common/cache.hpp"
#include "backends/gles2/program.hpp"
#include "ir/interpret.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern::gles2 {
namespace {

using ir::Element;
using ir::Op;
using ir::Term;
using Terms = std::vector<Term>;
using Words = std::vector<std::uint32_t>;
using Pairs = std::vector<std::array<double, 2>>;

/// Twice what Mesa's software drivers allow, and about a millisecond on a GPU.
constexpr std::uint32_t kLongLoop = 1 << 17;

/// A kernel of two numbers a cell, whose results are the components of one output, or else an output each.
struct Question {
  Element element = Element::f32;
  Pairs operands{};
  std::function<Terms(Term, Term)> results{};
  bool separate_outputs = false;
  float tolerance = 0;
};

ir::Kernel kernel_for(const Question& question) {
  const auto cells = ir::Bounds::exactly(std::ssize(question.operands));
  ir::Builder builder({.inputs = {{question.element, {cells, ir::Bounds::exactly(2)}}}, .relaxed = false});
  builder.outline().grid[0] = cells;
  const auto operand = [&](std::int32_t index) {
    return Term{.builder = &builder, .value = builder.read(0, {builder.cell(0), builder.i32(index)})};
  };
  const Terms results = question.results(operand(0), operand(1));
  const auto count = static_cast<std::uint32_t>(results.size());
  const bool separate = question.separate_outputs;
  builder.outline().outputs.assign(separate ? count : 1, {question.element, {separate ? 1 : count}});
  for (std::uint32_t index = 0; index < count; ++index) {
    builder.emit(separate ? index : 0, separate ? 0 : index, results[index].value);
  }
  return std::move(builder).finish();
}

Words words_of(const Question& question) {
  Words words;
  for (const auto& pair : question.operands) {
    for (const double operand : pair) {
      words.push_back(static_cast<std::uint32_t>(ir::Constant::of(value_type(question.element), operand).bits));
    }
  }
  return words;
}

/// Each output's words.
std::vector<Words> answers(Gpu& gpu, const Question& question) {
  const ir::Kernel kernel = kernel_for(question);
  const std::size_t cells = question.operands.size();
  Buffer input(gpu, question.element, 2 * cells);
  input.upload(words_of(question).data());
  std::vector<Words> results(kernel.outputs.size(), Words(cells * kernel.outputs[0].components()));
  std::deque<Buffer> outputs;
  std::vector<polykern_buffer*> handles(results.size());
  for (auto& handle : handles) handle = outputs.emplace_back(gpu, question.element, results[0].size()).handle();

  const std::array<std::int64_t, 2> shape{static_cast<std::int64_t>(cells), 2};
  const polykern_input given{input.handle(), shape.data()};
  const polykern_launch launch{
      sizeof launch, {static_cast<std::int32_t>(cells), 1, 1}, &given, nullptr, handles.data()};
  Program(gpu, kernel).launch(backend::Launch(launch));
  for (std::size_t index = 0; index < results.size(); ++index) outputs[index].download(results[index].data());
  return results;
}

bool matches(const Question& question, std::uint32_t actual, std::uint32_t expected) {
  if (actual == expected || question.element != Element::f32) return actual == expected;
  const auto got = std::bit_cast<float>(actual);
  const auto want = std::bit_cast<float>(expected);
  if (!std::isfinite(want)) return std::isnan(got) && std::isnan(want);
  return std::abs(got - want) < question.tolerance * std::max(1.0F, std::abs(want));
}

/// A refusal by the driver counts as a wrong answer, even one for syntax: a question may assume an extension.
bool holds(Gpu& gpu, const Question& question) {
  std::vector<Words> actual;
  try {
    actual = answers(gpu, question);
  } catch (const backend::Error& error) {
    if (error.status != POLYKERN_UNSUPPORTED && error.status != POLYKERN_FAULT) throw;
    return false;
  }
  std::vector<Words> expected(actual.size(), Words(actual[0].size()));
  std::vector<void*> outputs(expected.size());
  std::ranges::transform(expected, outputs.begin(), [](Words& words) { return words.data(); });
  const Words input = words_of(question);
  const auto cells = static_cast<std::int32_t>(question.operands.size());
  ir::interpret(kernel_for(question), {.grid = {cells, 1, 1}, .inputs = {{input.data(), {cells, 2}}}}, outputs);
  return std::ranges::equal(actual, expected, [&](const Words& got, const Words& want) {
    return std::ranges::equal(got, want, [&](auto first, auto second) { return matches(question, first, second); });
  });
}

/// Assumes an ability, and keeps it if the question is then answered rightly.
void try_out(Gpu& gpu, std::uint64_t Abilities::* ability, const Question& question) {
  gpu.abilities.*ability = 1;
  gpu.abilities.*ability = holds(gpu, question) ? 1 : 0;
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
Question products(std::uint64_t outputs) {
  return {.element = Element::u32,
          .operands = pairs(64, [](int n) { return std::array{scattered(n) * 0x1p32, scattered(n + 64) * 0x1p32}; }),
          .results =
              [=](Term a, Term b) {
                Terms results{a * b};
                while (results.size() < outputs) results.push_back(results.back() + a);
                return results;
              },
          .separate_outputs = true};
}

/// The least and the greatest number of each exponent, and some between.
Question copies() {
  return {.operands = pairs(2 * 254,
                            [](int n) {
                              const double power = std::ldexp(n % 2 == 0 ? 1 : -1, n / 2 - 126);
                              return std::array{power * (n % 2 == 0 ? 1 : 2 - FLT_EPSILON), power * (1 + scattered(n))};
                            }),
          .results = [](Term a, Term b) { return Terms{a, b, a}; }};
}

Question special_values() {
  static constexpr std::array kValues{0.0, -0.0, 1.5, -2.0, 1.0 * FLT_MAX, ir::kInfinity, -ir::kInfinity, ir::kNaN};
  return {.operands = pairs(64, [](int n) { return std::array{cycled(kValues, n), cycled(kValues, n / 8)}; }),
          .results = [](Term a, Term b) {
            const Term order = select(!(a < b), a.like(1), 0) + select(unequal(a, a), a.like(2), 0);
            return Terms{a, a - b, a * b, a * 0, binary(Op::sub, a, a), lesser(a, b), order};
          }};
}

Question rounding_errors() {
  return {.operands = pairs(256, [](int n) { return std::array{1 + scattered(n), scattered(n + 256) / 1000}; }),
          .results = [](Term a, Term b) { return Terms{a + b - a - b, a * a - 2, a + 0x1p20 - 0x1p20, a * 3 * 7}; }};
}

/// Quotients and roots of 12 bits, near 1 and at both ends of the range.
Question exact_quotients() {
  return {.operands = pairs(1024,
                            [](int n) {
                              const double root = std::ldexp(2048 + 2 * n + 1, cycled(std::array{-62, 0, 63}, n) - 11);
                              const double divisor = std::floor(2048 * (1 + scattered(n)));
                              return std::array{root, divisor};
                            }),
          .results = [](Term a, Term b) {
            return Terms{a * a * 0.5 / (a * a), a * b / b, (a * a).apply(Op::sqrt), a * a / a};
          }};
}

Question exponentials() {
  Pairs operands =
      pairs(508, [](int n) { return std::array{scattered(n) * 175 - 87, std::ldexp(1 + scattered(n), n / 2 - 126)}; });
  for (const double special : {0.0, -0.0, 1.0, -1.0, 89.0, -200.0, ir::kInfinity, -ir::kInfinity, ir::kNaN}) {
    operands.push_back({special, special});
  }
  return {.operands = operands,
          .results = [](Term a, Term b) { return Terms{a.apply(Op::exp), b.apply(Op::log)}; },
          .tolerance = 8e-6F};
}

/// Each cell counts its turns.
Question counting(std::uint32_t turns, std::size_t cells) {
  return {.element = Element::u32, .operands = Pairs(cells, {1.0 * turns, 1}), .results = [](Term limit, Term step) {
            ir::Builder& builder = *limit.builder;
            const std::uint32_t count = builder.add_slot({ir::Type::f32});
            builder.for_(builder.i32(0), lesser(limit, kLongLoop).to(ir::Type::i32).value, 1,
                         [&](ir::Value, ir::Label) {
                           builder.store(count, (step.with(builder.load(count)) + step.to(ir::Type::f32)).value);
                         });
            return Terms{step.with(builder.load(count)).to(ir::Type::u32)};
          }};
}

/// Neighbours store to different blocks of a long array. Mesa's softpipe takes the first one's counter for them all.
Question scattered_stores() {
  return {.element = Element::u32,
          .operands = pairs(16, [](int n) { return std::array{std::floor(scattered(n) * 1000), 1.0 + n}; }),
          .results = [](Term place, Term value) {
            ir::Builder& builder = *place.builder;
            const std::uint32_t array = builder.add_slot({ir::Type::u32, 1000});
            const Term index = lesser(place, 999).to(ir::Type::i32);
            builder.store(array, index.value, lesser(value, 255).value);
            return Terms{value.with(builder.load(array, index.value))};
          }};
}

void probe_loops(Gpu& gpu) {
  const auto fewest_turns = [&](std::uint32_t turns, std::size_t cells) {
    return std::ranges::min(answers(gpu, counting(turns, cells))[0]);
  };
  std::uint32_t budget = fewest_turns(kLongLoop, 1);
  if (budget == kLongLoop) return;
  // Neighbours may share the budget, so these cells fill any group that a driver runs together.
  constexpr std::size_t kCrowd = 64;
  while (budget > 0 && fewest_turns(budget, kCrowd) != budget) budget /= 2;
  gpu.abilities.loop_budget = budget;
  try {
    fewest_turns(kLongLoop, kCrowd);
  } catch (const backend::Error& error) {
    if (error.status == POLYKERN_UNSUPPORTED) return;
    throw;
  }
  throw backend::Error(POLYKERN_UNSUPPORTED, "the driver cuts long loops short, and a shader cannot tell when it has");
}

/// ESSL 1.00 gives gl_FragCoord only medium precision. This finds how far along each axis it names the right texel.
std::uint64_t addressable_side(Gpu& gpu, const egl::Current& gl, std::uint64_t claimed) {
  constexpr std::string_view kShader =
      "#version 100\nprecision highp float;\nvoid main() {\n  vec4 centre = gl_FragCoord;\n"
      "  float n = floor(centre.x) + floor(centre.y);\n"
      "  gl_FragColor = vec4(n - 256.0 * floor(n / 256.0), floor(n / 256.0), 0.0, 0.0) / 255.0;\n}\n";
  const egl::Name program =
      link_program(gl, {{GL_VERTEX_SHADER, egl::kVertexShader100}, {GL_FRAGMENT_SHADER, kShader}});
  gl->UseProgram(program.get());
  auto side = static_cast<std::int32_t>(std::min<std::uint64_t>(claimed, 1 << 16));
  for (const bool upright : {false, true}) {
    const egl::Extent extent = upright ? egl::Extent{1, side} : egl::Extent{side, 1};
    const egl::Name texture = make_texture(gl);
    gl->TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, extent.width, extent.height, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    gpu.canvas.attach(gl, std::array{texture.get()});
    gpu.canvas.draw(gl, extent);
    std::vector<std::array<std::uint8_t, 4>> texels(extent.texels());
    gl->ReadPixels(0, 0, extent.width, extent.height, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
    gl.check("probing coordinates");
    side = 0;
    for (const auto& texel : texels) {
      if (texel[0] + 256 * texel[1] != side) break;
      ++side;
    }
    if (side < 64) throw backend::Error(POLYKERN_UNSUPPORTED, "a fragment shader cannot tell which texel it computes");
  }
  return static_cast<std::uint64_t>(side);
}

bool claims_highp(const egl::Current& gl) {
  std::array<GLint, 2> range{};
  GLint precision = 0;
  gl->GetShaderPrecisionFormat(GL_FRAGMENT_SHADER, GL_HIGH_FLOAT, range.data(), &precision);
  return precision >= FLT_MANT_DIG - 1 && range[1] >= FLT_MAX_EXP - 1;
}

/// Each question may rely on what the earlier ones found.
Abilities run_probes(const egl::Current& gl, const egl::Limits& claimed) {
  if (!claims_highp(gl)) return {.highp = 0};
  Gpu gpu{gl.context(), egl::Canvas(gl, claimed.tile_texels)};
  Abilities& found = gpu.abilities;
  const std::uint64_t side = addressable_side(gpu, gl, claimed.max_texture_size);
  if (!holds(gpu, products(1))) {
    try_out(gpu, &Abilities::big_endian, products(1));
    if (found.big_endian == 0) return {.highp = 0};
  }
  probe_loops(gpu);
  try_out(gpu, &Abilities::counter_indices, scattered_stores());

  Abilities offered{.draw_buffers = claimed.draw_buffers, .float_textures = 1};
  restrict_to_extensions(offered, claimed);
  found.draw_buffers = offered.draw_buffers;
  if (found.draw_buffers > 1 && !holds(gpu, products(found.draw_buffers))) found.draw_buffers = 1;

  try_out(gpu, &Abilities::exact_exp2, copies());
  const bool packs = found.exact_exp2 != 0 || holds(gpu, copies());
  found.special_values = packs && holds(gpu, special_values()) ? 1 : 0;
  try_out(gpu, &Abilities::exact_division, exact_quotients());
  try_out(gpu, &Abilities::accurate_exp_log, exponentials());
  if (offered.float_textures != 0) try_out(gpu, &Abilities::float_textures, special_values());
  if (found.float_textures != 0) try_out(gpu, &Abilities::float_textures, copies());
  try_out(gpu, &Abilities::exact_rounding, rounding_errors());

  found.max_texture_size = side;
  found.texture_units = claimed.texture_units;
  return found;
}

}  // namespace

Abilities probe(egl::Context& context, const egl::Limits& claimed) {
  const egl::Current gl(context);
  const std::string key =
      fmt::format("probe\n{}\n{}\n{}", context.info().name, context.info().driver, gl.text(GL_EXTENSIONS));
  std::array<char, sizeof(Abilities)> bytes{};
  if (const std::optional<std::string> known = backend::cached(key); known && known->size() == bytes.size()) {
    std::ranges::copy(*known, bytes.begin());
  } else {
    bytes = std::bit_cast<decltype(bytes)>(run_probes(gl, claimed));
    backend::remember(key, {bytes.data(), bytes.size()});
  }
  return std::bit_cast<Abilities>(bytes);
}

void restrict_to_extensions(Abilities& abilities, const egl::Limits& limits) {
  const auto has = [&](std::string_view name) { return limits.extensions.contains(name); };
  if (!has("GL_EXT_draw_buffers") && !has("GL_NV_draw_buffers")) abilities.draw_buffers = 1;
  if (!has("GL_OES_texture_float")) abilities.float_textures = 0;
}

}  // namespace polykern::gles2
