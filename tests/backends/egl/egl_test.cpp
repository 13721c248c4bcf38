// The set-up that the GL backends share.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <thread>

#include "backends/egl/canvas.hpp"
#include "backends/egl/display.hpp"
#include "backends/egl/limits.hpp"
#include "tests/backends/egl/host.hpp"

namespace polykern::egl {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Draws each texel's own coordinates, and counts those that come back right.
int draw_coordinates(Context& context, std::uint64_t tile_texels) {
  constexpr Extent2D kExtent{16, 5};
  const Current gl(context);
  Canvas canvas(gl, tile_texels);
  const Name texture = make_texture(gl);
  gl->TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, kExtent.width, kExtent.height, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  const Name program = link_program(
      gl, {{GL_VERTEX_SHADER, kVertexShader100},
           {GL_FRAGMENT_SHADER, "void main() { gl_FragColor = vec4(floor(gl_FragCoord.xy) / 255.0, 1.0, 1.0); }"}});
  gl->UseProgram(program.get());
  canvas.attach(gl, std::array{texture.get()});
  canvas.draw(gl, kExtent);
  std::array<std::array<std::uint8_t, 4>, 80> texels{};
  gl->ReadPixels(0, 0, kExtent.width, kExtent.height, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
  gl.check("drawing");
  int right = 0;
  for (std::size_t n = 0; n < texels.size(); ++n) {
    right += texels[n][0] == n % 16 && texels[n][1] == n / 16 && texels[n][2] == 255 ? 1 : 0;
  }
  return right;
}

TEST(Egl, TilesOfAnySizeCoverADraw) {
  Context context(2, 0);
  for (const std::uint64_t tile_texels : {1U, 7U, 16U, 40U, 1000U})
    EXPECT_EQ(draw_coordinates(context, tile_texels), 80);
}

TEST(Egl, ThreadsShareAContext) {
  Context context(2, 0);
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) thread = std::jthread([&] { EXPECT_EQ(draw_coordinates(context, 40), 80); });
}

void expect_to_keep_hosts_context(EGLDisplay display, EGLenum api, EGLint api_bit) {
  const Library& egl = library();
  const std::array<EGLint, 7> wanted{EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, api_bit, EGL_ALPHA_SIZE, 8,
                                     EGL_NONE};
  EGLConfig config = nullptr;
  EGLint count = 0;
  ASSERT_TRUE(EGL_CALL(eglChooseConfig)(display, wanted.data(), &config, 1, &count) == EGL_TRUE && count == 1);
  std::array<EGLSurface, 2> surfaces{};
  constexpr std::array<EGLint, 5> kSize{EGL_WIDTH, 2, EGL_HEIGHT, 1, EGL_NONE};
  for (EGLSurface& surface : surfaces) surface = EGL_CALL(eglCreatePbufferSurface)(display, config, kSize.data());
  ASSERT_TRUE(egl.bind_api(api));
  constexpr std::array<EGLint, 3> kVersion{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
  EGLContext host = egl.create_context(display, config, EGL_NO_CONTEXT, kVersion.data());

  const auto bind = [&](std::size_t draw, std::size_t read) {
    ASSERT_TRUE(egl.make_current(display, surfaces[draw], surfaces[read], host));
  };
  const auto is_bound = [&](std::size_t draw, std::size_t read) {
    return egl.bound_api() == api && egl.current_context() == host && egl.current_surface(EGL_DRAW) == surfaces[draw] &&
           egl.current_surface(EGL_READ) == surfaces[read];
  };
  expect_undisturbed({egl.address_of, bind, is_bound}, [] {
    Context context(2, 0);
    EXPECT_EQ(draw_coordinates(context, 40), 80);
  });

  EXPECT_TRUE(egl.make_current(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT));
  EXPECT_TRUE(egl.destroy_context(display, host));
  for (EGLSurface surface : surfaces) EGL_CALL(eglDestroySurface)(display, surface);
  egl.bind_api(EGL_OPENGL_ES_API);
}

TEST(Egl, TheHostProgramKeepsItsContextOfEitherApi) {
  EGLDisplay display = common_display();
  expect_to_keep_hosts_context(display, EGL_OPENGL_ES_API, EGL_OPENGL_ES3_BIT);
  // ANGLE has no desktop OpenGL.
  if (has_extension(library().query_string(display, EGL_CLIENT_APIS), "OpenGL"))
    expect_to_keep_hosts_context(display, EGL_OPENGL_API, EGL_OPENGL_BIT);
}

TEST(Egl, ErrorsSayWhatWentWrong) {
  Context context(2, 0);
  const Current gl(context);
  EXPECT_THAT([&] { link_program(gl, {{GL_FRAGMENT_SHADER, "void main() { missing = 1; }"}}); },
              ThrowsMessage<backend::Error>(HasSubstr("missing")));
  gl->Enable(0);
  EXPECT_THAT([&] { gl.check("enabling nothing"); }, ThrowsMessage<backend::Error>(HasSubstr("enabling nothing")));
  EXPECT_NO_THROW(gl.check("going on"));
  EXPECT_THROW(Context(2, 1000), backend::Error);
}

TEST(Egl, ARefusedShaderIsAFaultUnlessTheUserWroteItOrItPassesALimit) {
  Context context(2, 0);
  const Current gl(context);
  const auto linking = [&](std::string_view source) {
    return [&gl, source] { link_program(gl, {{GL_VERTEX_SHADER, kVertexShader100}, {GL_FRAGMENT_SHADER, source}}); };
  };
  const auto fails_as = [](polykern_status status) {
    return testing::Throws<backend::Error>(testing::Field(&backend::Error::status, status));
  };
  EXPECT_THAT(linking("void main() { missing = 1; }"), fails_as(POLYKERN_FAULT));
  EXPECT_THAT(linking("void native_0() { missing = 1; } void main() {}"), fails_as(POLYKERN_UNSUPPORTED));
  EXPECT_THAT(linking("uniform sampler2D many[1000]; void main() { gl_FragColor = texture2D(many[999], vec2(0)); }"),
              fails_as(POLYKERN_UNSUPPORTED));
}

TEST(Egl, OptionsOnlyLowerLimits) {
  Limits limits{.max_texture_size = 4096, .texture_units = 16, .extensions = {"GL_a", "GL_b"}};
  std::uint64_t own = 1;
  lower("gl", {{"max_texture_size", "64"}, {"texture_units", "99"}, {"extensions", "GL_b,GL_c"}, {"own", "0"}}, limits,
        std::array{gpu::Limit{"own", &own, 0}});
  EXPECT_EQ(limits.max_texture_size, 64);
  EXPECT_EQ(limits.texture_units, 16);
  EXPECT_THAT(limits.extensions, testing::ElementsAre("GL_b"));
  EXPECT_EQ(own, 0);
  for (const auto& option :
       backend::Properties{{"size", "1"}, {"draw_buffers", "0"}, {"draw_buffers", "2x"}, {"extensions", "all"}}) {
    EXPECT_THAT([&] { lower("gl", {option}, limits); }, ThrowsMessage<backend::Error>(HasSubstr(option.first)));
  }
}

TEST(Egl, AFoldIsAPowerOfTwoWideAndWastesLessThanARow) {
  EXPECT_EQ(fold(0, 64), (Extent2D{1, 1}));
  EXPECT_EQ(fold(17, 64), (Extent2D{8, 3}));
  EXPECT_EQ(fold(4096, 64), (Extent2D{64, 64}));
  EXPECT_EQ(fold(6400, 100), (Extent2D{64, 100}));
  EXPECT_THROW(fold(4097, 64), backend::Error);
}

}  // namespace
}  // namespace polykern::egl
