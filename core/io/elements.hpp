// From a `DType` to the C++ type of its elements.
#pragma once

#include <polykern/tensor.hpp>

#include <cstdint>
#include <optional>
#include <tuple>

namespace polykern::formats {

/// The integers come first, from the narrowest.
using ElementTypes = std::tuple<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::int32_t, std::uint32_t,
                                std::int64_t, std::uint64_t, float, double>;

/// The first type for which `accept` is true. It is given a zero of the C++ type, and the `DType`.
template <typename Accept>
std::optional<DType> find_dtype(const Accept& accept) {
  std::optional<DType> found;
  const auto consider = [&]<typename T>(T zero) {
    if (!found && accept(zero, detail::dtype_of<T>())) found = detail::dtype_of<T>();
  };
  std::apply([&](auto... zeros) { (consider(zeros), ...); }, ElementTypes());
  return found;
}

/// Calls `use` with a zero of the C++ type, which for booleans is a byte.
template <typename Use>
void with_element_type(DType wanted, const Use& use) {
  if (wanted == DType::boolean) wanted = DType::u8;
  find_dtype([&](auto zero, DType dtype) {
    if (dtype == wanted) use(zero);
    return dtype == wanted;
  });
}

/// What a file or a literal holds.
struct Contents {
  Tensor tensor;
  /// The text named no type, so the numbers chose it.
  bool inferred = false;
};

}  // namespace polykern::formats
