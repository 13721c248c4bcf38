// The fixture of the operations' tests, and arrays on the host for the plain loops.
#pragma once

#include <gtest/gtest.h>
#include <polykern/operations.hpp>

#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <string_view>

#include <vector>

#include "tests/core/expect.hpp"

using Numbers = std::vector<double>;
using Index = std::int64_t;
using pk::DType;

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Array {
  pk::Shape shape{};
  DType dtype = DType::f32;
  Numbers numbers{};

  /// Of a matrix.
  [[nodiscard]] double at(Index row, Index column) const { return (*this)[(row * shape[1]) + column]; }
  double operator[](Index place) const { return numbers.at(static_cast<std::size_t>(place)); }
};

Array matrix(Index rows, Index columns, DType dtype, const std::function<double(Index row, Index column)>& element);

/// Calls `work` on each line along an axis, and puts what it gives in the line's place. With `drops`, that is one
/// number, and the axis goes.
Array along(const Array& array, std::size_t axis, DType dtype, bool drops, const std::function<Numbers(Numbers)>& work);
Array flat(Array array);
/// The type of a sum.
DType summed(DType dtype);

/// The shapes and the types must be equal, and the numbers too, where NaN equals NaN.
testing::AssertionResult holds(const pk::Tensor& tensor, const Array& expected);

/// The parameter is a backend, or "fragment" for that path of `gl`. "scheduled" interprets the kernels for a GPU, and
/// refuses any race in them.
class Operations : public testing::TestWithParam<const char*> {
 protected:
  static const pk::Device& device();
  static pk::Tensor tensor(const Array& array);
  static bool is(std::string_view backend) { return backend == GetParam(); }
  /// Drawing with fragment shaders is slow to compile and to run, so these get fewer and smaller cases.
  static bool draws() { return is("fragment") || is("gles2"); }
  static bool has_doubles() { return !draws() && !is("gl"); }

  Index between(Index low, Index high);
  /// One beside a power of two, or any, up to `most`.
  Index awkward(Index most);
  /// Whole numbers up to 9 in size, or quarters if the type has them, so that sums and products are exact.
  Array small(const pk::Shape& shape, DType dtype = DType::f32);
  /// From all over the type, with its extremes and with ties; NaN too, if `nans`.
  Array wild(const pk::Shape& shape, DType dtype, bool nans = true);
  /// All that the backend has. Shaders are slow to compile, so a GPU gets the reals and one other.
  std::vector<DType> types();

 private:
  std::mt19937_64 random_{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
};
