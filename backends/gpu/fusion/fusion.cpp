#include "backends/gpu/fusion/fusion.hpp"

#include <fmt/format.h>

#include "backends/common/errors.hpp"
#include "backends/gpu/fusion/broadcast_reads.hpp"
#include "backends/gpu/fusion/choose_tile.hpp"
#include "backends/gpu/fusion/fuse_in_tiles.hpp"
#include "backends/gpu/fusion/inline_product.hpp"
#include "ir/features.hpp"

namespace polykern::gpu {
namespace {

std::string describe(const Space& space, const ir::Kernel& fused, const TileChoice& choice) {
  const Extent tile = choice.shape.tile();
  const std::string sharing = choice.recompute ? "halos computed by each invocation"
                                               : fmt::format("{} bytes shared", features_of(fused).shared_bytes);
  const std::string rows = space.spanned() ? fmt::format(" that span {}", "xyz"[*space.spanned()]) : "";
  return fmt::format("{} stages in tiles of {} x {} x {}{}, {} [{}]", space.all().end, tile[0], tile[1], tile[2], rows,
                     sharing, to_text(choice.shape));
}

}  // namespace

void require_fusible(const ir::Program& stages, const std::optional<Schedule>& forced, const DeviceModel& device) {
  if (!inline_product(stages, device)) choose_tile(Space(stages), forced, device);
}

LaunchSequence plan_fused_launch(const ir::Program& stages, const std::optional<Schedule>& forced,
                                 const DeviceModel& device, Arithmetic arithmetic) {
  if (const std::optional<InlinedProduct> inlined = inline_product(stages, device)) {
    const auto& [kernel, schedule] = *inlined;
    if (forced) return plan_launches(kernel, *forced, device, arithmetic);
    return {{finish_launch(broadcast_reads(legalize_arithmetic(kernel, arithmetic), schedule, device), device)},
            fmt::format("a product computed within its reduction [{}]", to_text(schedule))};
  }
  const Space space(stages);
  const TileChoice choice = choose_tile(space, forced, device);
  ir::Kernel fused = finish_launch(fuse_in_tiles(space, choice, device, arithmetic), device);
  if (features_of(fused).shared_bytes > device.shared_bytes)
    backend::decline("the stages need more shared memory than the device has");
  std::string summary = describe(space, fused, choice);
  return {{std::move(fused)}, std::move(summary)};
}

}  // namespace polykern::gpu
