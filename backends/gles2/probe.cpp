#include "backends/gles2/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

#include "backends/common/cache.hpp"
#include "backends/common/errors.hpp"
#include "backends/gles2/program.hpp"
#include "backends/gpu/quirks/probe.hpp"
#include "backends/gpu/quirks/probe_kernels.hpp"

namespace polykern::gles2 {
namespace {

namespace probes = gpu::probes;

/// ESSL 1.00 gives gl_FragCoord only medium precision. This finds how far along each axis it names the right texel.
std::uint64_t addressable_side(Renderer& renderer, const egl::Current& gl, std::uint64_t claimed) {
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
    renderer.canvas.attach(gl, std::array{texture.get()});
    renderer.canvas.draw(gl, extent);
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
Abilities run_probes(const egl::Current& gl, const egl::Limits& claimed, const gpu::Quirks& known) {
  if (!claims_highp(gl)) return {.highp = 0};
  Renderer renderer{gl.context(), egl::Canvas(gl, claimed.tile_texels)};
  Abilities& found = renderer.abilities;
  found.quirks = known;
  const gpu::Prober prober{
      .allocate = [&](ir::Element element,
                      std::uint64_t count) { return std::make_unique<Buffer>(renderer, element, count); },
      .compile = [&](const ir::Kernel& kernel) { return std::make_unique<Program>(renderer, kernel); }};
  // Assumes an ability, and keeps it if the probe then passes.
  const auto try_out = [&](std::uint64_t& ability, const gpu::Probe& probe) {
    ability = 1;
    ability = prober.passes(probe) ? 1 : 0;
  };

  const std::uint64_t side = addressable_side(renderer, gl, claimed.max_texture_size);
  if (!prober.passes(probes::products())) {
    try_out(found.big_endian, probes::products());
    if (found.big_endian == 0) return {.highp = 0};
  }
  find_loop_budget(prober, found.quirks);
  try_out(found.counter_indices, probes::scattered_stores());

  Abilities offered{.draw_buffers = claimed.draw_buffers, .float_textures = 1};
  restrict_to_extensions(offered, claimed);
  found.draw_buffers = offered.draw_buffers;
  if (found.draw_buffers > 1 && !prober.passes(probes::products(found.draw_buffers))) found.draw_buffers = 1;

  try_out(found.exact_exp2, probes::copies());
  const bool packs = found.exact_exp2 != 0 || prober.passes(probes::copies());
  found.special_values = packs && prober.passes(probes::special_values()) ? 1 : 0;
  try_out(found.exact_division, probes::exact_quotients());
  if (!prober.passes(probes::special_roots())) found.special_values = 0;
  try_out(found.accurate_exp_log, probes::exponentials());
  if (offered.float_textures != 0) try_out(found.float_textures, probes::special_values());
  if (found.float_textures != 0) try_out(found.float_textures, probes::copies());
  try_out(found.exact_rounding, probes::rounding_errors());

  found.max_texture_size = side;
  found.texture_units = claimed.texture_units;
  return found;
}

}  // namespace

Abilities probe(egl::Context& context, const egl::Limits& claimed, const gpu::Quirks& known) {
  const egl::Current gl(context);
  const std::string key = fmt::format("probe\n{}\n{}\n{}\n{}", context.info().name, context.info().driver,
                                      gl.text(GL_EXTENSIONS), ir::serialize(known));
  return backend::cached_or(key, [&] { return run_probes(gl, claimed, known); });
}

void restrict_to_extensions(Abilities& abilities, const egl::Limits& limits) {
  const auto has = [&](std::string_view name) { return limits.extensions.contains(name); };
  if (!has("GL_EXT_draw_buffers") && !has("GL_NV_draw_buffers")) abilities.draw_buffers = 1;
  if (!has("GL_OES_texture_float")) abilities.float_textures = 0;
}

}  // namespace polykern::gles2
