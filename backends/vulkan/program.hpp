// A plan as a compute pipeline, and its launches.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "backends/common/backend.hpp"
#include "backends/vulkan/plan.hpp"
#include "backends/vulkan/queue.hpp"

namespace polykern::vulkan {

/// The control buffers of the launches that may fail, until their callers have waited.
class Outcomes {
 public:
  void expect(Ticket ticket, std::shared_ptr<Span> control);
  /// For a finished launch. Throws if a cell failed.
  void check(Ticket ticket);

 private:
  std::mutex mutex_;
  std::map<Ticket, std::shared_ptr<Span>> controls_;
};

class Program : public backend::Program {
 public:
  Program(const Context& context, Queue& queue, Outcomes& outcomes, Plan plan);

  polykern_ticket launch(const backend::Launch& launch) override;
  const char* generated_code() override { return plan_.shader.source.c_str(); }

 private:
  using Sizes = std::array<std::uint32_t, 3>;

  [[nodiscard]] std::vector<std::uint32_t> parameter_words(const backend::Launch& launch, Sizes origin) const;
  [[nodiscard]] std::vector<Use> bind(const backend::Launch& launch) const;
  Ticket cover_grid(const backend::Launch& launch, const std::vector<Use>& bindings);

  std::uint64_t groups_per_axis_;
  Queue& queue_;
  Outcomes& outcomes_;
  Plan plan_;
  std::shared_ptr<const Pipeline> pipeline_;
};

}  // namespace polykern::vulkan
