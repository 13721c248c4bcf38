// A plan as compute pipelines, and its launches.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "backends/gpu/runtime/compute_plan.hpp"
#include "backends/vulkan/queue.hpp"
#include "ir/serial.hpp"

namespace polykern::vulkan {

/// The control buffers of the launches that may fail, until their callers have waited.
class Outcomes {
 public:
  void expect(Ticket ticket, std::vector<std::shared_ptr<MemorySpan>> controls);
  /// For a finished launch. Throws if a cell failed.
  void check(Ticket ticket);

 private:
  std::mutex mutex_;
  std::map<Ticket, std::vector<std::shared_ptr<MemorySpan>>> controls_;
};

/// What the disk cache keeps of a program. One that is new has only its plan.
struct ProgramCode {
  gpu::ComputePlan plan{};
  std::vector<std::string> spirv{};  ///< Of each step.
  std::string pipeline_cache{};
};

void fields(auto& io, ir::Is<ProgramCode> auto& it) { io(it.plan, it.spirv, it.pipeline_cache); }

class Program : public backend::Program {
 public:
  Program(const Context& context, Queue& queue, Outcomes& outcomes, ProgramCode code);

  polykern_ticket launch(const backend::Launch& launch) override;
  bool may_fail() override { return plan_.may_fail(); }
  const char* generated_code() override { return source_.c_str(); }
  std::string summary() override { return plan_.summary; }
  std::string save() override;

 private:
  using Spans = std::vector<std::shared_ptr<MemorySpan>>;

  /// Counts in `scratch` the buffers that the step fills for later ones.
  std::vector<SpanUse> bind(const gpu::ComputeStep& step, const backend::Launch& launch, std::size_t& scratch);
  const std::shared_ptr<MemorySpan>& scratch_buffer(std::size_t index, std::uint64_t bytes);

  Queue& queue_;
  Outcomes& outcomes_;
  std::uint64_t buffer_bytes_;
  gpu::ComputePlan plan_;
  std::string source_;
  std::vector<std::string> spirv_;
  vk::raii::PipelineCache cache_;
  std::vector<std::shared_ptr<const Pipeline>> pipelines_;
  std::mutex mutex_;  ///< Keeps the steps of one launch together, since all launches use the same scratch buffers.
  Spans scratch_;
  std::vector<gpu::Timings> timings_ = std::vector<gpu::Timings>(plan_.steps.size());
};

}  // namespace polykern::vulkan
