// The readers of .npy and .npz files. An array that they accept must survive being written and read again.
#include "core/io/npy.hpp"

#include <optional>

#include "core/io/npz.hpp"
#include "target.hpp"

namespace polykern::fuzz {
namespace {

std::optional<Tensor> read_npy(std::string_view bytes) try {
  static const Device kDevice({.backend = "reference"});
  if (bytes.starts_with("PK")) return formats::decode_npy(formats::extract_npy(bytes, ""), kDevice).tensor;
  return formats::decode_npy(bytes, kDevice).tensor;
} catch (const InvalidError&) {
  return std::nullopt;
}

}  // namespace
}  // namespace polykern::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace polykern;
  const std::optional<Tensor> tensor = fuzz::read_npy({reinterpret_cast<const char*>(data), size});
  if (!tensor) return 0;
  const std::string written = formats::encode_npy(*tensor);
  const std::optional<Tensor> again = fuzz::read_npy(formats::insert_npy("", "", written));
  fuzz::require(again && formats::encode_npy(*again) == written, "an array survives as a file");
  return 0;
}
