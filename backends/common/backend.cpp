#include "backends/common/backend.hpp"

#include "ir/interpret.hpp"

namespace polykern::backend {

std::unique_ptr<Program> Device::compile_fused(const ir::Program& /*stages*/) {
  throw Error(POLYKERN_UNSUPPORTED, "it fuses no stages");
}

void Device::read_texture(const polykern_texture& /*texture*/, Buffer& /*into*/) {
  throw Error(POLYKERN_UNSUPPORTED, "it has no textures");
}

std::uint32_t Device::write_texture(const polykern_texture& /*texture*/, Buffer& /*from*/) {
  throw Error(POLYKERN_UNSUPPORTED, "it has no textures");
}

Error error_for(ir::Failure failure) {
  return {failure == ir::Failure::mistake ? POLYKERN_INVALID : POLYKERN_UNSUPPORTED, ir::describe(failure)};
}

}  // namespace polykern::backend
