// A kernel's linked shaders, and their launch.
#pragma once

#include <deque>

#include "backends/gles2/buffer.hpp"

namespace polykern::gles2 {

/// Tensors are read in whatever format they have, so a program keeps a set of shaders for each layout that it meets.
class Program final : public backend::Program {
 public:
  /// With `decodes_inputs`, a launch first gives inputs in RGBA8 the format that `format_of_input` names.
  Program(Gpu& gpu, ir::Kernel kernel, bool decodes_inputs = false);

  /// A kernel that may fail is checked at once, so this throws its failure and no ticket need be waited for.
  polykern_ticket launch(const backend::Launch& launch) override;
  const char* generated_code() override { return code_.c_str(); }
  std::string summary() override { return summary_; }

 private:
  struct Linked {
    Pass pass;
    egl::Name program;
    GLint scalars = -1;
    std::vector<GLint> pitches{};  ///< Of each input that the shader reads.
    mutable gpu::Timings timings{};
  };
  struct Variant {
    Layout layout;
    std::vector<Linked> passes{};
  };

  void decode(Buffer& input, Format format);
  const Variant& variant_for(const egl::Current& gl, const Layout& layout);
  static Linked link(const egl::Current& gl, Pass pass);
  void run(const egl::Current& gl, const Linked& linked, const backend::Launch& launch, texels::Call call);

  Gpu& gpu_;
  ir::Kernel kernel_;
  gpu::Workload workload_ = gpu::Workload::of(kernel_);
  std::vector<Format> input_formats_;
  std::deque<Variant> variants_;
  std::string code_;
  std::string summary_;
};

}  // namespace polykern::gles2
