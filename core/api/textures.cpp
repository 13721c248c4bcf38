// Carries tensors to and from the caller's GL context.
#include <fmt/format.h>
#include <polykern/device.hpp>

#include <algorithm>

#include "core/access.hpp"
#include "core/graph/recorder.hpp"
#include "core/kernel/logical_device.hpp"
#include "core/memory/storage.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace {

polykern_texture describe(DType dtype, const Shape& shape, bool image) {
  const bool rgba = shape.rank() == 3 && shape[2] == 4 && (dtype == DType::u8 || dtype == DType::f32);
  if ((!rgba && (shape.rank() != 2 || dtype != DType::f32)) || shape.count() == 0) {
    throw InvalidError(
        fmt::format("a texture is u8 or f32 of shape [rows, columns, 4], or f32 of [rows, columns], not {} of {}",
                    to_string(dtype), to_string(shape)));
  }
  return {.size = sizeof(polykern_texture),
          .name = 0,
          .element = static_cast<polykern_element>(dtype),
          .rows = static_cast<std::int32_t>(shape[0]),
          .columns = static_cast<std::int32_t>(shape[1]),
          .channels = rgba ? 4 : 1,
          .flipped = image ? 1 : 0};
}

/// Gives what `work` does on the first device that has textures.
template <typename Work>
auto with_textures(core::Candidates& candidates, const DeviceOptions& options, Work work) {
  const core::ApiScope scope;
  core::Recorder::refuse("use a texture");
  if (options.egl.context == nullptr) throw InvalidError("textures need a context in DeviceOptions::egl");
  std::vector<Fallback> reasons;
  while (core::Candidate* candidate = candidates.at(reasons.size())) {
    try {
      if (std::ranges::count(core::kGlBackends, candidate->name()) == 0)
        throw core::BackendError(POLYKERN_UNSUPPORTED, "it has no textures");
      if (const core::Reason reason = candidate->why_unusable())
        throw core::BackendError(POLYKERN_UNSUPPORTED, *reason);
      return work(candidate->device());
    } catch (const core::BackendError& error) {
      if (error.status == POLYKERN_INVALID) throw InvalidError(error.what());
      reasons.push_back({candidate->name(), error.what()});
    }
  }
  core::decline(reasons, "use this texture");
}

}  // namespace

Tensor Device::from_texture(unsigned texture, DType dtype, const Shape& shape) const {
  polykern_texture described = describe(dtype, shape, dtype == DType::u8);
  described.name = texture;
  return with_textures(state_->candidates, *options_, [&](const std::shared_ptr<core::OpenDevice>& device) {
    const auto buffer = std::make_shared<const core::DeviceBuffer>(device, dtype, shape.count());
    device->read_texture(described, buffer->block());
    Tensor tensor = detail::Access::tensor(std::make_shared<core::Storage>(buffer), shape, dtype, state_);
    if (dtype == DType::u8) detail::Access::mark_as_image(tensor);
    return tensor;
  });
}

unsigned Device::to_texture(const Tensor& tensor) const {
  polykern_texture described = describe(tensor.dtype(), tensor.shape(), tensor.is_image());
  return with_textures(state_->candidates, *options_, [&](const std::shared_ptr<core::OpenDevice>& device) {
    const core::SharedBuffer buffer = detail::Access::storage(tensor).on(device);
    // A texture cannot say later that the work behind it failed.
    device->wait_until(device->latest());
    device->write_texture(buffer->block(), described);
    return described.name;
  });
}

}  // namespace polykern
