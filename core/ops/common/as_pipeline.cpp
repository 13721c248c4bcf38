#include "core/ops/common/as_pipeline.hpp"

#include <polykern/pipeline.hpp>

#include <utility>

#include "core/access.hpp"
#include "core/graph/recorder.hpp"
#include "core/kernel/logical_device.hpp"
#include "core/ops/common/runner.hpp"

namespace polykern::core::ops {

/// So a device keeps about 1 GiB of tables at most.
constexpr std::size_t kBytesOfAnEntry = std::size_t{2} << 20U;

Tensor as_pipeline(std::string_view key, std::vector<Argument> arguments, const Composite& function,
                   std::size_t kept_bytes) {
  using detail::Access;
  if (Recorder::current() != nullptr) return function(arguments);
  const std::shared_ptr<LogicalDevice> device = RoutineRunner(arguments).device();
  // A recording keeps its tensors' device, and the device keeps the recording. So these do not own it.
  const std::shared_ptr<LogicalDevice> unowned(std::shared_ptr<void>(), device.get());
  for (Argument& argument : arguments) {
    const Tensor* given = Access::tensor_in(argument);
    if (given == nullptr) continue;
    Tensor tensor = *given;
    Access::device(tensor) = unowned;
    argument = std::move(tensor);
  }
  const auto make = [&] {
    const auto results = [function](std::span<const Argument> given) { return std::vector{function(given)}; };
    return std::make_shared<const Pipeline>(arguments.size(), results);
  };
  const std::shared_ptr<const Pipeline> pipeline = device->pipelines.get(key, make, 1 + (kept_bytes / kBytesOfAnEntry));
  Tensor result = std::move(pipeline->apply(arguments).front());
  Access::device(result) = device;
  return result;
}

}  // namespace polykern::core::ops
