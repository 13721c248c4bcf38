// A fragment plan as GL programs, and its draws.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/gl/fragment_plan.hpp"
#include "backends/gl/shader.hpp"
#include "backends/gl/texture.hpp"

namespace polykern::gl {

class FragmentProgram : public backend::Program {
 public:
  /// Builds the shaders for inputs that were uploaded. A launch builds more if its inputs lie otherwise.
  FragmentProgram(Driver& driver, egl::Canvas& canvas, FragmentPlan plan);

  polykern_ticket launch(const backend::Launch& launch) override;
  const char* generated_code() override { return code_.c_str(); }
  std::string summary() override { return summary_; }

 private:
  struct Linked {
    LinkedShader shader;
    std::vector<std::uint32_t> inputs;  ///< By texture unit.
    bool may_fail;
    mutable gpu::Timings timings{};
    mutable bool has_run = false;
  };
  using Runs = std::vector<std::uint32_t>;

  [[nodiscard]] std::vector<Linked> link(const Runs& input_runs) const;
  void draw(egl::Commands& commands, const backend::Launch& launch, const RenderPass& pass, const Linked& linked,
            glsl::Placement placement, const Texture* status);

  Driver& driver_;
  egl::Canvas& canvas_;
  FragmentPlan plan_;
  std::map<Runs, std::vector<Linked>> variants_;  ///< A shader for each pass. The context's lock guards it.
  egl::Name words_;
  std::string code_;
  std::string summary_;
};

}  // namespace polykern::gl
