// Reductions, of all elements or along some axes, which the result then lacks.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/integer_list.hpp>
#include <polykern/kernel.hpp>
#include <polykern/tensor.hpp>

#include <concepts>
#include <initializer_list>
#include <optional>

namespace polykern {

/// All axes, or one, or a list of them in any order. `{}` is all of them, while an empty range is none.
struct ReducedAxes {
  ReducedAxes() = default;
  template <std::integral... Axes>
  ReducedAxes(std::integral auto first, Axes... others) : list(IntegerList(first, others...)) {}
  template <std::ranges::input_range Range>
    requires std::integral<std::ranges::range_value_t<Range>>
  ReducedAxes(const Range& axes) : list(IntegerList(axes)) {}

  /// Left empty, it stands for all axes.
  std::optional<IntegerList> list{};
};

/// What a reduction works along, as in `mean(images, {.axes = {1, 2}, .keep = true})`.
struct ReduceOptions {
  ReducedAxes axes{};
  /// Leaves those axes in the result with the size 1, so that it broadcasts against the tensor.
  bool keep = false;
};

/// The same for `var` and `stddev`.
struct VarianceOptions {
  ReducedAxes axes{};
  bool keep = false;
  /// It is taken from the number of elements before dividing by that: 1 gives the variance of a sample.
  double correction = 0;
};

// Each reduction has these forms: `sum(t)`, `sum(t, 1)`, `sum(t, {0, 2})` and `sum(t, {.axes = {0, 2}, .keep = true})`.
// NOLINTBEGIN(bugprone-macro-parentheses): `Options` is a type.
#define POLYKERN_REDUCTION(name, Options)                                                \
  [[nodiscard]] POLYKERN_API Tensor name(const Tensor& tensor, const Options& options);  \
  [[nodiscard]] inline Tensor name(const Tensor& tensor, std::optional<int> axis = {}) { \
    return name(tensor, Options{.axes = axis ? ReducedAxes(*axis) : ReducedAxes()});     \
  }                                                                                      \
  template <std::integral Axis = int>                                                    \
  [[nodiscard]] Tensor name(const Tensor& tensor, std::initializer_list<Axis> axes) {    \
    return name(tensor, Options{.axes = axes.size() > 0 ? axes : ReducedAxes()});        \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// A sum of f32 is within 1e-6 of the exact one, relative to the sum of magnitudes, and is the same on every run.
/// Integers give i64, or u64 if they have no sign, and throw `InvalidError` if the sum does not fit. Booleans are
/// counted, in i64.
POLYKERN_REDUCTION(sum, ReduceOptions)
/// The product, of the type that `sum` gives and with its error for integers. It is 1 for no elements.
POLYKERN_REDUCTION(prod, ReduceOptions)
/// f64 for f64 and for integers of 32 bits or more, and otherwise f32. It is NaN for no elements.
POLYKERN_REDUCTION(mean, ReduceOptions)
/// The variance: f64 for f64, and otherwise f32. It loses no digits where the elements lie far from 0.
POLYKERN_REDUCTION(var, VarianceOptions)
/// Its square root, which NumPy calls `std`.
POLYKERN_REDUCTION(stddev, VarianceOptions)
/// The least element, or NaN if there is one. It is an error for no elements.
POLYKERN_REDUCTION(min, ReduceOptions)
/// The greatest element, likewise.
POLYKERN_REDUCTION(max, ReduceOptions)
/// The i32 place of the first least element, or of the first NaN. Over several axes, it counts in row-major order.
POLYKERN_REDUCTION(argmin, ReduceOptions)
/// The place of the first greatest element, likewise.
POLYKERN_REDUCTION(argmax, ReduceOptions)
/// Booleans that say whether any element is not 0.
POLYKERN_REDUCTION(any, ReduceOptions)
/// Booleans that say whether no element is 0.
POLYKERN_REDUCTION(all, ReduceOptions)
#undef POLYKERN_REDUCTION

/// With the options that other reductions take.
template <std::same_as<ReduceOptions> Options>
[[nodiscard]] Tensor var(const Tensor& tensor, const Options& options) {
  return var(tensor, VarianceOptions{.axes = options.axes, .keep = options.keep});
}
template <std::same_as<ReduceOptions> Options>
[[nodiscard]] Tensor stddev(const Tensor& tensor, const Options& options) {
  return stddev(tensor, VarianceOptions{.axes = options.axes, .keep = options.keep});
}

/// exp(x) over the sum of those along an axis: f64 for f64, and otherwise f32. No element is too large for it, and one
/// that is -Infinity gives 0, unless all along the axis are.
[[nodiscard]] POLYKERN_API Tensor softmax(const Tensor& tensor, int axis = -1);

/// Joins the elements with a kernel of two numbers, such as `(a, b) => a * b`. It must be associative, and need not be
/// commutative. Integers keep their type, with 32 bits at least, if that holds whatever the function gives, and
/// otherwise become f64. A lambda's result has the type of its parameters. It is an error for no elements.
[[nodiscard]] POLYKERN_API Tensor reduce(const Tensor& tensor, const Kernel& function, std::optional<int> axis = {});

}  // namespace polykern
