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
// It has a headless context of its own, which it makes anew if eglTerminate has destroyed it, and it puts back the
// caller's EGL or GLX context. Floats travel as their bytes, in RGBA8 textures. Before glibc 2.34, link -ldl too.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>
#include <dlfcn.h>

#include <cfenv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

// EGL is asked for GL's functions, since the libGLESv2 that was linked may be another driver's.
#define PK_GL(name) reinterpret_cast<decltype(&gl##name)>(eglGetProcAddress("gl" #name))
#define PK_EGL(type, name) reinterpret_cast<type>(eglGetProcAddress(name))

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

// While it lives, the thread's context is set aside. GLX is called only if the program has loaded it.
class SetAside {
 public:
  SetAside() {
    if (context_ != EGL_NO_CONTEXT) eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    if (glx_context_ != nullptr) glx<int>("glXMakeContextCurrent", glx_display_, 0UL, 0UL, nullptr);
    eglBindAPI(EGL_OPENGL_ES_API);
  }

  ~SetAside() {
    if (eglGetCurrentContext()) eglMakeCurrent(eglGetCurrentDisplay(), EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglBindAPI(api_);
    if (context_ != EGL_NO_CONTEXT) eglMakeCurrent(display_, draw_, read_, context_);
    if (glx_context_ != nullptr) glx<int>("glXMakeContextCurrent", glx_display_, glx_draw_, glx_read_, glx_context_);
  }

 private:
  template <typename Result, typename... Values>
  Result glx(const char* name, Values... values) const {
    void* function = glx_ != nullptr ? dlsym(glx_, name) : nullptr;
    return function != nullptr ? reinterpret_cast<Result (*)(Values...)>(function)(values...) : Result();
  }

  EGLenum api_ = eglQueryAPI();
  EGLDisplay display_ = eglGetCurrentDisplay();
  EGLSurface draw_ = eglGetCurrentSurface(EGL_DRAW);
  EGLSurface read_ = eglGetCurrentSurface(EGL_READ);
  EGLContext context_ = eglGetCurrentContext();
  static void* loaded(const char* name) { return dlopen(name, RTLD_LAZY | RTLD_NOLOAD); }
  void* glx_ = loaded("libGLX.so.0") ? loaded("libGLX.so.0") : loaded("libGL.so.1");
  void* glx_context_ = context_ == EGL_NO_CONTEXT ? glx<void*>("glXGetCurrentContext") : nullptr;
  void* glx_display_ = glx<void*>("glXGetCurrentDisplay");
  unsigned long glx_draw_ = glx<unsigned long>("glXGetCurrentDrawable");
  unsigned long glx_read_ = glx<unsigned long>("glXGetCurrentReadDrawable");
};

// After eglTerminate, the driver may give the context's handle to someone else. A fence shows that it is gone without
// a touch of it, and a shader whose text no other context has is the proof that it is not.
struct Headless {
  EGLDisplay display = EGL_NO_DISPLAY;
  EGLContext context = EGL_NO_CONTEXT;
  EGLSyncKHR fence = EGL_NO_SYNC_KHR;
  GLuint shader = 0;
  std::string text = "// " + std::to_string(reinterpret_cast<std::uintptr_t>(this));
  std::map<const char*, GLuint> programs;
  std::mutex mutex;

  void make_current() {
    if (resume()) return;
    EGLDeviceEXT devices[16];
    EGLint count = 0;
    const auto query = PK_EGL(PFNEGLQUERYDEVICESEXTPROC, "eglQueryDevicesEXT");
    if (query == nullptr || !query(16, devices, &count)) count = 0;
    for (EGLint index = 0; index < count; ++index) {
      if (start(own_display(EGL_PLATFORM_DEVICE_EXT, devices[index]))) return;
    }
    require(start(own_display(EGL_PLATFORM_SURFACELESS_MESA, nullptr)) || start(eglGetDisplay(EGL_DEFAULT_DISPLAY)),
            "there is no headless OpenGL ES 2.0 device");
  }

  // Other libraries pass no attributes, and so they get, and terminate, another display.
  static EGLDisplay own_display(EGLenum platform, void* device) {
    const auto open = PK_EGL(PFNEGLGETPLATFORMDISPLAYEXTPROC, "eglGetPlatformDisplayEXT");
    const EGLint counted[] = {EGL_TRACK_REFERENCES_KHR, EGL_TRUE, EGL_NONE}, empty[] = {EGL_NONE};
    if (open == nullptr) return EGL_NO_DISPLAY;
    const EGLDisplay found = open(platform, device, counted);
    return found != EGL_NO_DISPLAY ? found : open(platform, device, empty);
  }

  bool start(EGLDisplay on) {
    const EGLint attributes[] = {EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE};
    display = on;
    context = eglInitialize(on, nullptr, nullptr) ? eglCreateContext(on, nullptr, EGL_NO_CONTEXT, attributes) : nullptr;
    if (context == EGL_NO_CONTEXT || !eglMakeCurrent(on, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) return false;
    const auto create = PK_EGL(PFNEGLCREATESYNCKHRPROC, "eglCreateSyncKHR");
    fence = create != nullptr ? create(on, EGL_SYNC_FENCE_KHR, nullptr) : EGL_NO_SYNC_KHR;
    const char* source = text.c_str();
    shader = PK_GL(CreateShader)(GL_VERTEX_SHADER);
    PK_GL(ShaderSource)(shader, 1, &source, nullptr);
    GLuint framebuffer = 0;
    PK_GL(GenFramebuffers)(1, &framebuffer);
    PK_GL(BindFramebuffer)(GL_FRAMEBUFFER, framebuffer);
    programs.clear();
    return true;
  }

  bool resume() const {
    EGLint type = EGL_NONE;
    const auto query = PK_EGL(PFNEGLGETSYNCATTRIBKHRPROC, "eglGetSyncAttribKHR");
    if (context == EGL_NO_CONTEXT || (fence && !query(display, fence, EGL_SYNC_TYPE_KHR, &type))) return false;
    if (!eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) return false;
    char found[32] = "";
    if (PK_GL(IsShader)(shader)) PK_GL(GetShaderSource)(shader, sizeof found, nullptr, found);
    return found == text;
  }
};

struct Input {
  const char* sampler;
  GLuint texture;
};

// One call. It makes the context current, and at its end frees its textures and puts the caller's context back.
class Call {
 public:
  Call() { headless().make_current(); }
  ~Call() { PK_GL(DeleteTextures)(GLsizei(textures_.size()), textures_.data()); }

  GLuint link(const char* fragment) const {
    if (const GLuint known = headless().programs[fragment]) return known;
    const char* sources[] = {"attribute vec2 corner; void main() { gl_Position = vec4(corner, 0.0, 1.0); }", fragment};
    const GLuint program = PK_GL(CreateProgram)();
    char log[512] = "";
    for (int stage = 0; stage < 2; ++stage) {
      const GLuint shader = PK_GL(CreateShader)(stage == 0 ? GL_VERTEX_SHADER : GL_FRAGMENT_SHADER);
      PK_GL(ShaderSource)(shader, 1, &sources[stage], nullptr);
      PK_GL(CompileShader)(shader);
      PK_GL(GetShaderInfoLog)(shader, sizeof log, nullptr, log);
      PK_GL(AttachShader)(program, shader);
      PK_GL(DeleteShader)(shader);
    }
    PK_GL(BindAttribLocation)(program, 0, "corner");
    PK_GL(LinkProgram)(program);
    GLint linked = GL_FALSE;
    PK_GL(GetProgramiv)(program, GL_LINK_STATUS, &linked);
    require(linked, std::string("the driver refused the shader: ") + log);
    return headless().programs[fragment] = program;
  }

  GLuint upload(const void* data, std::size_t bytes, int width, int height) {
    std::vector<unsigned char> texels(std::size_t(4) * width * height);
    if (bytes > 0) std::memcpy(texels.data(), data, bytes);
    PK_GL(GenTextures)(1, &textures_.emplace_back());
    PK_GL(BindTexture)(GL_TEXTURE_2D, textures_.back());
    PK_GL(TexParameteri)(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    PK_GL(TexParameteri)(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    PK_GL(TexParameteri)(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    PK_GL(TexParameteri)(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    PK_GL(TexImage2D)(GL_TEXTURE_2D, 0, GL_RGBA, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
    require(PK_GL(GetError)() == GL_NO_ERROR, "a tensor does not fit a texture");
    return textures_.back();
  }

  std::vector<unsigned char> draw(GLuint program, const std::vector<Input>& inputs, std::vector<float> scalars, int width,
                                  int height) {
    static const float corners[] = {-1, -1, 3, -1, -1, 3};
    const GLuint target = upload(nullptr, 0, width, height);
    PK_GL(FramebufferTexture2D)(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, target, 0);
    PK_GL(UseProgram)(program);
    for (std::size_t unit = 0; unit < inputs.size(); ++unit) {
      PK_GL(ActiveTexture)(GLenum(GL_TEXTURE0 + unit));
      PK_GL(BindTexture)(GL_TEXTURE_2D, inputs[unit].texture);
      PK_GL(Uniform1i)(PK_GL(GetUniformLocation)(program, inputs[unit].sampler), GLint(unit));
    }
    scalars.resize((scalars.size() + 3) / 4 * 4);
    const GLint location = PK_GL(GetUniformLocation)(program, "scalars");
    if (!scalars.empty()) PK_GL(Uniform4fv)(location, GLsizei(scalars.size() / 4), scalars.data());
    PK_GL(Disable)(GL_DITHER);
    PK_GL(VertexAttribPointer)(0, 2, GL_FLOAT, GL_FALSE, 0, corners);
    PK_GL(EnableVertexAttribArray)(0);
    PK_GL(Viewport)(0, 0, width, height);
    PK_GL(DrawArrays)(GL_TRIANGLES, 0, 3);
    std::vector<unsigned char> texels(std::size_t(4) * width * height);
    PK_GL(ReadPixels)(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
    require(PK_GL(GetError)() == GL_NO_ERROR, "the draw failed");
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
  std::lock_guard<std::mutex> lock_{headless().mutex};
  SetAside callers_;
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

  std::string text = fmt::format("  const GLuint program{} = call.link({});\n", output, as_literal(plan.shader.source));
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
