// The GL backends in the share group of the program's own context.
#include <GLES3/gl3.h>
#include <dlfcn.h>

#include <numeric>

#define EGL_NO_PLATFORM_SPECIFIC_TYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include "tests/core/every_backend.hpp"

namespace {

/// The library opens libEGL at run time, and so does the test.
template <typename Function>
Function* find(const char* name) {
  static void* const kLibrary = dlopen("libEGL.so.1", RTLD_NOW);
  const auto address_of = reinterpret_cast<PFNEGLGETPROCADDRESSPROC>(dlsym(kLibrary, "eglGetProcAddress"));
  return reinterpret_cast<Function*>(address_of(name));
}

#define CALL(function) find<decltype(function)>(#function)

struct Path {
  const char* name;
  const char* backend;
  const char* compute;
};

class Textures : public testing::TestWithParam<Path> {
 protected:
  void SetUp() override {
    EGLDeviceEXT first = nullptr;
    EGLint count = 0;
    ASSERT_TRUE(find<std::remove_pointer_t<PFNEGLQUERYDEVICESEXTPROC>>("eglQueryDevicesEXT")(1, &first, &count));
    display_ = CALL(eglGetPlatformDisplay)(EGL_PLATFORM_DEVICE_EXT, first, nullptr);
    ASSERT_TRUE(CALL(eglInitialize)(display_, nullptr, nullptr));
    const std::vector<EGLint> attributes{EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
    context_ = CALL(eglCreateContext)(display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes.data());
    ASSERT_TRUE(CALL(eglMakeCurrent)(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_));
    GLuint framebuffer = 0;
    CALL(glGenFramebuffers)(1, &framebuffer);
    CALL(glBindFramebuffer)(GL_FRAMEBUFFER, framebuffer);
  }

  void TearDown() override {
    EXPECT_EQ(CALL(eglGetCurrentContext)(), context_);
    EXPECT_EQ(CALL(glGetError)(), GL_NO_ERROR);
    CALL(eglMakeCurrent)(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    CALL(eglDestroyContext)(display_, context_);
  }

  [[nodiscard]] pk::Device open() const {
    pk::DeviceOptions options{.backend = GetParam().backend, .egl = {display_, context_}};
    options.backend_options["gl"]["compute"] = GetParam().compute;
    return pk::Device(options);
  }

  /// Of 2 rows and 3 columns. It stays bound.
  static GLuint texture_of(GLint format, GLenum channels, GLenum type, const void* texels) {
    GLuint texture = 0;
    CALL(glGenTextures)(1, &texture);
    CALL(glBindTexture)(GL_TEXTURE_2D, texture);
    CALL(glTexImage2D)(GL_TEXTURE_2D, 0, format, 3, 2, 0, channels, type, texels);
    return texture;
  }

  template <typename Number>
  static std::vector<Number> rgba_of(GLuint texture, GLenum type) {
    std::vector<Number> texels(24);
    CALL(glFramebufferTexture2D)(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    CALL(glReadPixels)(0, 0, 3, 2, GL_RGBA, type, texels.data());
    return texels;
  }

  template <typename Number>
  static std::vector<Number> counting(std::size_t count, Number first) {
    std::vector<Number> numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
  }

  EGLDisplay display_ = nullptr;
  EGLContext context_ = nullptr;
};

TEST_P(Textures, CarryPixelsInAndOutWithTheirRowsInPlace) {
  const pk::Device device = open();
  const GLuint source = texture_of(GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, counting<std::uint8_t>(24, 0).data());
  const pk::Tensor image = device.from_texture(source, pk::DType::u8, {2, 3, 4});
  const pk::Kernel reds = device.kernel("p => Math.round(p[this.thread.y][this.thread.x].r * 255)");
  EXPECT_EQ(floats(reds(image)), (Floats{0, 4, 8, 12, 16, 20}));

  const pk::Kernel brighten = device.kernel(
      "function (image) { const p = image[this.thread.y][this.thread.x], d = 100 / 255;"
      " this.color(p.r + d, p.g + d, p.b + d, p.a + d); }",
      {.graphical = true});
  EXPECT_EQ(rgba_of<std::uint8_t>(device.to_texture(brighten(image)), GL_UNSIGNED_BYTE),
            counting<std::uint8_t>(24, 100));
  GLint bound = 0;
  CALL(glGetIntegerv)(GL_TEXTURE_BINDING_2D, &bound);
  EXPECT_EQ(bound, source);
}

TEST_P(Textures, CarryFloatsOfOneChannelAndOfFour) {
  const pk::Device device = open();
  const GLuint single = texture_of(GL_R32F, GL_RED, GL_FLOAT, counting(6, 0.5F).data());
  const pk::Kernel spread =
      device.kernel("a => { const v = 4 * a[this.thread.y][this.thread.x]; return [v, v + 1, v + 2, v + 3]; }");
  const GLuint four = device.to_texture(spread(device.from_texture(single, pk::DType::f32, {2, 3})));
  EXPECT_EQ(rgba_of<float>(four, GL_FLOAT), counting(24, 2.0F));

  const pk::Kernel last = device.kernel("a => a[this.thread.y][this.thread.x][3]", {.output = {.x = 3, .y = 2}});
  const Floats texels =
      rgba_of<float>(device.to_texture(last(device.from_texture(four, pk::DType::f32, {2, 3, 4}))), GL_FLOAT);
  for (std::size_t texel = 0; texel < 6; ++texel) EXPECT_EQ(texels[4 * texel], static_cast<float>(5 + 4 * texel));
}

TEST_P(Textures, ThatAreNotAsDescribedAreRefused) {
  const pk::Device device = open();
  const GLuint texture = texture_of(GL_R32F, GL_RED, GL_FLOAT, nullptr);
  EXPECT_ERROR(InvalidError, "has 2 rows of 3 columns", device.from_texture(texture, pk::DType::f32, {3, 2}));
  EXPECT_ERROR(InvalidError, "another type", device.from_texture(texture, pk::DType::f32, {2, 3, 4}));
  EXPECT_ERROR(InvalidError, "does not exist", device.from_texture(texture + 1000, pk::DType::f32, {2, 3}));
}

INSTANTIATE_TEST_SUITE_P(, Textures,
                         testing::Values(Path{"compute", "gl", "1"}, Path{"fragment", "gl", "0"},
                                         Path{"gles2", "gles2", "0"}),
                         [](const auto& test) { return test.param.name; });

}  // namespace
