// Functions that the user wrote in GLSL. Only their signatures are read.
//
// The IR has no vectors, and some targets no integers. So each component of a result gets a GLSL function of its own,
// `float native_<n>(float, ...)`, which takes the arguments' components in order. An `int` is two floats, high and
// low: the number is high * 65536 + low.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace polykern::ir::js {

struct NativeType {
  enum class Base : std::uint8_t { real, integer, boolean };

  std::string_view name{};
  Base base = Base::real;
  std::uint32_t rows = 0;     ///< 0 for a scalar.
  std::uint32_t columns = 0;  ///< 0 for all but a matrix, whose first index picks a column.

  [[nodiscard]] std::vector<std::uint32_t> shape() const;
  [[nodiscard]] std::uint32_t components() const;
};

struct NativeSignature {
  NativeType result{};
  std::vector<NativeType> parameters{};
  /// The n of the first float of its result. The others follow.
  std::uint32_t first_entry = 0;
};

class NativeLibrary {
 public:
  explicit NativeLibrary(std::string prelude) : source_(std::move(prelude)) {}

  /// Throws `Problem` unless `glsl` defines a function of this name, with types that a kernel has.
  NativeSignature add(const std::string& name, std::string_view glsl);
  /// What `Kernel::native_source` holds.
  [[nodiscard]] std::string source() const { return source_ + '\n' + entries_; }

 private:
  std::string source_;
  std::string entries_;
  std::uint32_t entry_count_ = 0;
};

}  // namespace polykern::ir::js
