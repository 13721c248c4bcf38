// A plan as compute pipelines, and its launches.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "backends/glsl/compute_plan.hpp"
#include "backends/vulkan/queue.hpp"

namespace polykern::vulkan {

/// The control buffers of the launches that may fail, until their callers have waited.
class Outcomes {
 public:
  void expect(Ticket ticket, std::vector<std::shared_ptr<Span>> controls);
  /// For a finished launch. Throws if a cell failed.
  void check(Ticket ticket);

 private:
  std::mutex mutex_;
  std::map<Ticket, std::vector<std::shared_ptr<Span>>> controls_;
};

class Program : public backend::Program {
 public:
  /// `binaries` is empty, or what `save` kept: each step's SPIR-V, then the driver's pipeline cache.
  Program(const Context& context, Queue& queue, Outcomes& outcomes, glsl::ComputePlan plan,
          std::vector<std::string> binaries = {});

  polykern_ticket launch(const backend::Launch& launch) override;
  bool may_fail() override { return plan_.may_fail(); }
  const char* generated_code() override { return source_.c_str(); }
  std::string summary() override { return plan_.summary; }
  std::string save() override;

 private:
  using Spans = std::vector<std::shared_ptr<Span>>;

  /// Counts in `scratch` the buffers that the step fills for later ones.
  std::vector<Use> bind(const glsl::ComputeStep& step, const backend::Launch& launch, std::size_t& scratch);
  const std::shared_ptr<Span>& scratch_buffer(std::size_t index, std::uint64_t bytes);

  Queue& queue_;
  Outcomes& outcomes_;
  std::uint64_t buffer_bytes_;
  glsl::ComputePlan plan_;
  std::string source_;
  std::vector<std::string> spirv_;
  vk::raii::PipelineCache cache_;
  std::vector<std::shared_ptr<const Pipeline>> pipelines_;
  std::mutex mutex_;  ///< Keeps the steps of one launch together, since all launches use the same scratch buffers.
  Spans scratch_;
  std::vector<gpu::Timings> timings_ = std::vector<gpu::Timings>(plan_.steps.size());
};

}  // namespace polykern::vulkan
