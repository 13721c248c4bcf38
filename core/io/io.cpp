#include <polykern/io.hpp>

#include "core/io/files.hpp"
#include "host/float_mode.hpp"

namespace polykern::inline io {

Tensor read_file(const Device& device, const std::filesystem::path& path, const ReadOptions& options) {
  const host::DefaultFloatMode float_mode;
  return formats::read_contents(device, formats::Location(path), options).tensor;
}

void write_file(const std::filesystem::path& path, const Tensor& tensor) {
  const host::DefaultFloatMode float_mode;
  formats::Transaction transaction;
  formats::write_contents(transaction, formats::Location(path), tensor);
  transaction.commit();
}

}  // namespace polykern::inline io
