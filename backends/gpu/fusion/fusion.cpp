#include "backends/gpu/fusion/fusion.hpp"

#include <fmt/format.h>

#include "backends/common/errors.hpp"
#include "backends/gpu/fusion/choose_tile.hpp"
#include "backends/gpu/fusion/inline_product.hpp"
#include "ir/features.hpp"

namespace polykern::gpu {
namespace {

std::string describe(const Space& space, const ir::Kernel& fused, const Schedule& shape) {
  const Extent tile = shape.tile();
  const std::string rows = space.spanned() ? fmt::format(" that span {}", "xyz"[*space.spanned()]) : "";
  return fmt::format("{} stages in tiles of {} x {} x {}{}, {} bytes shared [{}]", space.all().end, tile[0], tile[1],
                     tile[2], rows, features_of(fused).shared_bytes, to_text(shape));
}

}  // namespace

void require_fusible(const ir::Program& stages, const std::optional<Schedule>& forced, const DeviceModel& device) {
  if (!inline_product(stages, device)) choose_tile(Space(stages), forced, device);
}

LaunchSequence plan_fused_launch(const ir::Program& stages, const std::optional<Schedule>& forced,
                                 const DeviceModel& device, Arithmetic arithmetic) {
  if (const std::optional<InlinedProduct> inlined = inline_product(stages, device)) {
    LaunchSequence plan = plan_launches(inlined->kernel, forced.value_or(inlined->schedule), device, arithmetic);
    plan.summary = "a product computed within its reduction, " + plan.summary;
    return plan;
  }
  const Space space(stages);
  const TileChoice choice = choose_tile(space, forced, device);
  ir::Kernel fused = finish_launch(fuse_in_tiles(space, choice, device, arithmetic), device);
  if (features_of(fused).shared_bytes > device.shared_bytes)
    backend::decline("the stages need more shared memory than the device has");
  std::string summary = describe(space, fused, choice.shape);
  return {{std::move(fused)}, std::move(summary)};
}

}  // namespace polykern::gpu
