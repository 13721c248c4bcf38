// A compute plan as GL programs, and its dispatches.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/gl/shader.hpp"
#include "backends/gl/storage_buffer.hpp"
#include "backends/gpu/runtime/compute_plan.hpp"

namespace polykern::gl {

gpu::ComputeTarget compute_target(const Driver& driver, const gpu::Quirks& quirks);

class ComputeProgram : public backend::Program {
 public:
  /// Throws, with the reason, if the device cannot run the plan.
  ComputeProgram(Driver& driver, gpu::ComputePlan plan);

  polykern_ticket launch(const backend::Launch& launch) override;
  bool may_fail() override { return plan_.may_fail(); }
  const char* generated_code() override { return code_.c_str(); }
  std::string summary() override;

 private:
  using Kept = std::unique_ptr<StorageBuffer>;

  StorageBuffer& sized(Kept& kept, ir::Element element, std::uint64_t count);
  void bind(const egl::Current& gl, std::size_t step_index, const backend::Launch& launch, std::size_t& scratch_used);

  Driver& driver_;
  gpu::ComputePlan plan_;
  std::vector<LinkedShader> shaders_;
  std::string code_;
  // Launches run in order, so they can share these. The context's lock guards them.
  std::vector<Kept> scratch_;
  std::vector<Kept> controls_;
  std::vector<gpu::Timings> timings_ = std::vector<gpu::Timings>(plan_.steps.size());
};

}  // namespace polykern::gl
