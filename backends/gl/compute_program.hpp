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
  /// Those of a step, in the order of their bindings, but for its tally and its control buffer.
  std::vector<StorageBuffer*> buffers_of(const gpu::ComputeStep& step, const backend::Launch& launch,
                                         std::size_t& scratch_used);
  void run_step(egl::Commands& commands, std::size_t index, const backend::Launch& launch, std::size_t& scratch_used);

  Driver& driver_;
  gpu::ComputePlan plan_;
  std::vector<LinkedShader> shaders_;
  std::string code_;
  // Launches run in order, so they can share these. The context's lock guards them.
  bool has_run_ = false;
  std::vector<Kept> scratch_;
  std::vector<Kept> controls_;
  std::vector<gpu::Timings> timings_ = std::vector<gpu::Timings>(plan_.steps.size());
};

}  // namespace polykern::gl
