// A kernel's linked shaders, and their launch.
#pragma once

#include <deque>

#include "backends/gles2/buffer.hpp"

namespace polykern::gles2 {

/// Tensors are read in whatever format they have, so a program keeps a set of shaders for each layout that it meets.
class Program final : public backend::Program {
 public:
  /// With `decodes_inputs`, a launch first gives inputs in RGBA8 the format that `format_of_input` names.
  Program(Renderer& renderer, ir::Kernel kernel, bool decodes_inputs = false);

  /// A kernel that may fail is checked at once, so this throws its failure and no ticket need be waited for.
  polykern_ticket launch(const backend::Launch& launch) override;
  const char* generated_code() override { return code_.c_str(); }
  std::string summary() override { return summary_; }

 private:
  struct LinkedDraw {
    DrawPlan plan;
    egl::Name program;
    GLint scalars = -1;
    std::vector<GLint> pitches{};  ///< Of each input that the shader reads.
    gpu::Workload workload{};
    mutable gpu::Timings timings{};
  };
  struct ShaderSet {
    TextureLayout layout;
    std::vector<LinkedDraw> draws{};
    mutable bool has_run = false;
  };

  void decode(Buffer& input, TexelFormat format);
  const ShaderSet& shaders_for(const TextureLayout& layout);
  const ShaderSet& add_shaders(const TextureLayout& layout, std::vector<DrawPlan> plans);
  void run(egl::Commands& commands, const LinkedDraw& linked, const backend::Launch& launch,
           texels::UniformSources sources);

  Renderer& renderer_;
  ir::Kernel kernel_;
  std::vector<TexelFormat> input_formats_;
  std::deque<ShaderSet> shader_sets_;
  std::string code_;
  std::string summary_;
};

}  // namespace polykern::gles2
