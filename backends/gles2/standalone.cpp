// Writes the `standalone` export: a fixed runtime, the shaders as strings, and one function that draws them.
#include <fmt/ranges.h>

#include <optional>

#include "backends/gles2/export.hpp"
#include "ir/lower/wide/split_integers.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::gles2 {
namespace {

constexpr std::string_view kRuntime = R"text(
// A kernel, exported by polykern as C++17 for OpenGL ES 2.0. Link it with -lEGL -lGLESv2, and call polykern_kernel.
// Tensors are row-major, and an output is [z][y][x][component]. The inputs are the tensor arguments and then the tensor
// constants; the scalars are the other arguments, then any live values, then any two words of a random key.
// It returns false if a loop passed its limit or was cut short, or if a number grew too large. It throws
// std::runtime_error if EGL or GL fails.
// It has a headless context of its own, and puts the caller's back. Floats travel as their bytes, in RGBA8 textures.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>

#include <cfenv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

void require(bool condition, const std::string& message) {
  if (!condition) throw std::runtime_error(message);
}

// While it lives, the thread rounds to nearest and traps nothing, as drivers expect.
struct DefaultFloatMode {
  DefaultFloatMode() {
    std::fegetenv(&callers);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatMode() { std::fesetenv(&callers); }
  std::fenv_t callers;
};

template <typename Wide>
std::uint32_t word_of(Wide number, int which) {
  std::uint32_t words[2];
  std::memcpy(words, &number, sizeof words);
  return words[which];
}

struct Headless {
  EGLDisplay display = EGL_NO_DISPLAY;
  EGLContext context = EGL_NO_CONTEXT;
  std::mutex mutex;

  Headless() {
    const auto query = reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
    const auto open = reinterpret_cast<PFNEGLGETPLATFORMDISPLAYEXTPROC>(eglGetProcAddress("eglGetPlatformDisplayEXT"));
    EGLDeviceEXT devices[16];
    EGLint count = 0;
    if (query == nullptr || open == nullptr || !query(16, devices, &count)) count = 0;
    const EGLenum api = eglQueryAPI();
    eglBindAPI(EGL_OPENGL_ES_API);
    for (EGLint index = 0; index <= count && context == EGL_NO_CONTEXT; ++index) {
      display = index < count ? open(EGL_PLATFORM_DEVICE_EXT, devices[index], nullptr) : eglGetDisplay(EGL_DEFAULT_DISPLAY);
      const EGLint attributes[] = {EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE};
      if (eglInitialize(display, nullptr, nullptr)) context = eglCreateContext(display, nullptr, EGL_NO_CONTEXT, attributes);
    }
    eglBindAPI(api);
    require(context != EGL_NO_CONTEXT, "there is no headless OpenGL ES 2.0 device");
  }
};

struct Input {
  const char* sampler;
  GLuint texture;
};

// One call. It makes the context current, and at its end frees its textures and puts the caller's context back.
class Call {
 public:
  Call() : lock_(headless().mutex) {
    eglBindAPI(EGL_OPENGL_ES_API);
    current_ = eglMakeCurrent(headless().display, EGL_NO_SURFACE, EGL_NO_SURFACE, headless().context);
  }

  ~Call() {
    if (current_) {
      glDeleteTextures(GLsizei(textures_.size()), textures_.data());
      eglMakeCurrent(headless().display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    }
    eglBindAPI(api_);
    if (context_ != EGL_NO_CONTEXT) eglMakeCurrent(display_, draw_, read_, context_);
  }

  GLuint link(const char* fragment) const {
    require(current_, "the context cannot be made current");
    const char* sources[] = {"attribute vec2 corner; void main() { gl_Position = vec4(corner, 0.0, 1.0); }", fragment};
    const GLuint program = glCreateProgram();
    char log[512] = "";
    for (int stage = 0; stage < 2; ++stage) {
      const GLuint shader = glCreateShader(stage == 0 ? GL_VERTEX_SHADER : GL_FRAGMENT_SHADER);
      glShaderSource(shader, 1, &sources[stage], nullptr);
      glCompileShader(shader);
      glGetShaderInfoLog(shader, sizeof log, nullptr, log);
      glAttachShader(program, shader);
      glDeleteShader(shader);
    }
    glBindAttribLocation(program, 0, "corner");
    glLinkProgram(program);
    GLint linked = GL_FALSE;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    require(linked, std::string("the driver refused the shader: ") + log);
    return program;
  }

  GLuint upload(const void* data, std::size_t bytes, int width, int height) {
    require(current_, "the context cannot be made current");
    std::vector<unsigned char> texels(std::size_t(4) * width * height);
    if (bytes > 0) std::memcpy(texels.data(), data, bytes);
    glGenTextures(1, &textures_.emplace_back());
    glBindTexture(GL_TEXTURE_2D, textures_.back());
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
    require(glGetError() == GL_NO_ERROR, "a tensor does not fit a texture");
    return textures_.back();
  }

  std::vector<unsigned char> draw(GLuint program, const std::vector<Input>& inputs, std::vector<float> scalars, int width,
                                  int height) {
    static const float corners[] = {-1, -1, 3, -1, -1, 3};
    static GLuint framebuffer = 0;
    if (framebuffer == 0) glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, upload(nullptr, 0, width, height), 0);
    glUseProgram(program);
    for (std::size_t unit = 0; unit < inputs.size(); ++unit) {
      glActiveTexture(GLenum(GL_TEXTURE0 + unit));
      glBindTexture(GL_TEXTURE_2D, inputs[unit].texture);
      glUniform1i(glGetUniformLocation(program, inputs[unit].sampler), GLint(unit));
    }
    scalars.resize((scalars.size() + 3) / 4 * 4);
    if (!scalars.empty()) glUniform4fv(glGetUniformLocation(program, "scalars"), GLsizei(scalars.size() / 4), scalars.data());
    glDisable(GL_DITHER);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, corners);
    glEnableVertexAttribArray(0);
    glViewport(0, 0, width, height);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    std::vector<unsigned char> texels(std::size_t(4) * width * height);
    glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
    require(glGetError() == GL_NO_ERROR, "the draw failed");
    return texels;
  }

  static bool reports_failure(const std::vector<unsigned char>& texels) {
    for (std::size_t red = 0; red < texels.size(); red += 4) {
      if (texels[red] != 0) return true;
    }
    return false;
  }

 private:
  static Headless& headless() {
    static Headless instance;
    return instance;
  }

  DefaultFloatMode mode_;
  std::lock_guard<std::mutex> lock_;
  EGLenum api_ = eglQueryAPI();
  EGLDisplay display_ = eglGetCurrentDisplay();
  EGLSurface draw_ = eglGetCurrentSurface(EGL_DRAW);
  EGLSurface read_ = eglGetCurrentSurface(EGL_READ);
  EGLContext context_ = eglGetCurrentContext();
  bool current_ = false;
  std::vector<GLuint> textures_;
};

}  // namespace

)text";

/// A shader may hold the user's GLSL, which must not be able to end the string.
std::string as_literal(std::string_view source) {
  std::string text = "\n      \"";
  for (const char letter : source) {
    if (letter == '\n') {
      text += "\\n\"\n      \"";
    } else if (letter < ' ' || letter > '~' || letter == '"' || letter == '\\') {
      text += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
    } else {
      text += letter;
    }
  }
  return text + '"';
}

std::uint64_t bytes_of(ir::Element element, std::span<const ir::Bounds> shape) {
  return size_of(element) * static_cast<std::uint64_t>(most_elements(shape));
}

std::string parameters_of(const ir::Kernel& kernel) {
  std::vector<std::string> parameters;
  parameters.reserve(kernel.inputs.size() + kernel.scalars.size() + kernel.outputs.size());
  for (std::size_t index = 0; const ir::Input& input : kernel.inputs) {
    parameters.push_back(fmt::format("const {}* input{}", cpp_name_of(input.element), index++));
  }
  for (std::size_t index = 0; const ir::Scalar& scalar : kernel.scalars) {
    parameters.push_back(fmt::format("{} argument{}", cpp_name_of(scalar.type), index++));
  }
  for (std::size_t index = 0; const ir::Output& output : kernel.outputs) {
    parameters.push_back(fmt::format("{}* output{}", cpp_name_of(output.element), index++));
  }
  return fmt::format("{}", fmt::join(parameters, ", "));
}

/// Names the scalars as the shader has them, with two for one of 64 bits.
std::string scalars_of(const ir::Kernel& kernel) {
  std::string text;
  std::size_t count = 0;
  const auto add = [&](const std::string& value) {
    text += fmt::format("  [[maybe_unused]] const auto scalar{} = {};\n", count++, value);
  };
  for (std::size_t index = 0; index < kernel.scalars.size(); ++index) {
    if (size_of(kernel.scalars[index].type) == 8) {
      for (const int word : {0, 1}) add(fmt::format("word_of(argument{}, {})", index, word));
    } else {
      add(fmt::format("argument{}", index));
    }
  }
  return text;
}

std::string draw_statements(const ir::Kernel& kernel, const TextureLayout& layout, const DrawPlan& plan) {
  const std::uint32_t output = plan.outputs[0];
  std::string inputs;
  for (const std::uint32_t input : plan.shader.inputs) inputs += fmt::format("{{\"tensor{0}\", tensor{0}}}, ", input);
  std::string scalars;
  for (const texels::Uniform& uniform : plan.uniforms) scalars += expression_for(uniform) + ", ";

  std::string text =
      fmt::format("  static const GLuint program{} = call.link({});\n", output, as_literal(plan.shader.source));
  text += fmt::format(
      "  const auto draw{0} = [&]([[maybe_unused]] bool checking) {{\n"
      "    return call.draw(program{0}, {{{1}}}, {{{2}}}, {3}, {4});\n  }};\n",
      output, inputs, scalars, layout.outputs[output].width.low, layout.outputs[output].height.low);
  if (plan.may_fail) text += fmt::format("  if (Call::reports_failure(draw{}(true))) return false;\n", output);
  const ir::Output& declared = kernel.outputs[output];
  return text + fmt::format("  std::memcpy(output{0}, draw{0}(false).data(), {1});\n", output,
                            bytes_of(declared.element, kernel.grid) * declared.components());
}

}  // namespace

std::string to_standalone(const ir::Kernel& declared) {
  // The function has the kernel's own types, though the shader sees their words.
  const std::optional<ir::Kernel> words = ir::split_integers(declared);
  const ir::Kernel kernel = words ? ir::simplify(*words) : declared;
  const auto [layout, plans] = make_portable(kernel);
  std::string text = fmt::format("{}bool polykern_kernel({}) {{\n  Call call;\n{}", kRuntime.substr(1),
                                 parameters_of(declared), scalars_of(declared));
  for (std::size_t index = 0; index < kernel.inputs.size(); ++index) {
    const ir::Input& input = kernel.inputs[index];
    text += fmt::format("  [[maybe_unused]] const GLuint tensor{0} = call.upload(input{0}, {1}, {2}, {3});\n", index,
                        bytes_of(input.element, input.shape), layout.inputs[index].width.low,
                        layout.inputs[index].height.low);
  }
  for (const DrawPlan& plan : plans) text += draw_statements(kernel, layout, plan);
  return text + "  return true;\n}\n";
}

}  // namespace polykern::gles2
