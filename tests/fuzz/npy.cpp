// The reader of .npy files. An array that it accepts must survive being written and read again.
#include "tools/formats/npy.hpp"

#include <optional>

#include "core/access.hpp"
#include "target.hpp"

namespace polykern::fuzz {
namespace {

std::optional<Tensor> read_npy(std::string_view bytes) try {
  static const Device kDevice({.backend = "reference"});
  const Argument argument = tools::decode_npy(bytes, kDevice);
  const auto* tensor = std::get_if<Tensor>(&detail::Access::value(argument));
  return tensor != nullptr ? std::optional(*tensor) : std::nullopt;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

}  // namespace
}  // namespace polykern::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace polykern;
  const std::optional<Tensor> tensor = fuzz::read_npy({reinterpret_cast<const char*>(data), size});
  if (!tensor) return 0;
  const std::string written = tools::encode_npy(*tensor);
  const std::optional<Tensor> again = fuzz::read_npy(written);
  fuzz::require(again && tools::encode_npy(*again) == written, "an array survives as a file");
  return 0;
}
