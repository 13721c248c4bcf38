// Kernels written in C++. `Device::kernel` calls the function once, with stand-ins, and records what it does.
//
//   device.kernel([](pk::Thread thread, pk::In<float, 1> x, pk::Float scale) { return x[thread.x] * scale; })
#pragma once

// Xlib, which EGL may bring in, defines this as a macro. A program that has it can write `Value<bool>`.
#pragma push_macro("Bool")
#undef Bool

#include <polykern/device.hpp>
#include <polykern/lambda/aggregate.hpp>
#include <polykern/lambda/aggregate_variable.hpp>
#include <polykern/lambda/arrays.hpp>
#include <polykern/lambda/complex.hpp>
#include <polykern/lambda/control.hpp>
#include <polykern/lambda/mat.hpp>
#include <polykern/lambda/maths.hpp>
#include <polykern/lambda/print.hpp>
#include <polykern/lambda/value.hpp>
#include <polykern/lambda/variable.hpp>
#include <polykern/lambda/vec.hpp>
#include <polykern/lambda/writable.hpp>

#include <functional>
#include <type_traits>

namespace polykern {

/// The cell that is being computed. As a parameter, it takes no argument.
struct Thread {
  /// Of the output, in cells.
  struct Sizes {
    Int x;
    Int y;
    Int z;
    Int w = 1;
    Int v = 1;
  };

  Int x;
  Int y;
  Int z;
  Sizes output;
  /// The fourth and the fifth axis, counted from the innermost.
  Int w = 0;
  Int v = 0;
};

namespace detail {

template <typename P>
P parameter(std::type_identity<P>) {
  static_assert(kNever<P>,
                "a kernel's parameters are Thread, In<T, Rank>, InOut<T, Rank>, Image, ImageArray, Float, Double, Int, "
                "Uint, Long, Ulong, Bool, Vec, Mat or Complex");
}

inline Thread parameter(std::type_identity<Thread>) {
  const auto at = [](std::uint32_t axis) { return Int(trace::coordinate(axis)); };
  const auto size = [](std::uint32_t axis) { return Int(trace::output_size(axis)); };
  return {at(0), at(1), at(2), {size(0), size(1), size(2), size(3), size(4)}, at(3), at(4)};
}

template <typename T>
Value<T> parameter(std::type_identity<Value<T>>) {
  return Value<T>(trace::add_scalar(traced_type<T>()));
}

template <typename T, std::size_t Rank>
In<T, Rank> parameter(std::type_identity<In<T, Rank>>) {
  return In<T, Rank>({trace::add_input(dtype_of<T>(), Rank, false)});
}

template <typename T, std::size_t Rank>
InOut<T, Rank> parameter(std::type_identity<InOut<T, Rank>>) {
  return InOut<T, Rank>({trace::add_input(dtype_of<T>(), Rank, false)});
}

template <std::size_t Rank>
Pixels<Rank> parameter(std::type_identity<Pixels<Rank>>) {
  Row image{trace::add_input(DType::u8, Rank + 1, true)};
  image.sampling[Rank - 2].from_end = true;
  return Pixels<Rank>(image);
}

/// A `Vec`, a `Mat` or a `Complex` takes a tensor of its shape.
template <typename P>
  requires requires { typename P::template With<float>; }
P parameter(std::type_identity<P>) {
  using T = TypeOf<std::remove_cvref_t<decltype(std::declval<P>().flat(0))>>;
  return load<P>(parameter(std::type_identity<In<T, P::kRank>>()), {});
}

template <typename P>
inline constexpr bool kIsWritable = false;
template <typename T, std::size_t Rank>
inline constexpr bool kIsWritable<InOut<T, Rank>> = true;

/// A call of a kernel's function. It is a constructor because the arguments in braces are evaluated in their order.
struct Invocation {
  template <typename Function, typename... Values>
  explicit Invocation(Function& function, Values&&... values) : result(run(function, values...)) {}

  template <typename Function, typename... Values>
  static trace::Components run(Function& function, Values&... values) {
    if constexpr (std::is_void_v<decltype(function(values...))>) {
      function(values...);
      return {};
    } else {
      return components_of(function(values...));
    }
  }

  trace::Components result;
};

/// The `std::function` only tells the types. To make one would take the compiler longer than all the rest.
template <typename Function, typename R, typename... Parameters>
void trace_function(Function function, std::type_identity<std::function<R(Parameters...)>> /*types*/) {
  static_assert(!std::is_void_v<R> || (kIsWritable<std::remove_cvref_t<Parameters>> || ...),
                "a kernel returns a value, unless it changes an InOut parameter");
  trace::kernel(std::same_as<Plain<std::remove_cvref_t<R>>, Color>, [&] {
    return Invocation{function, parameter(std::type_identity<std::remove_cvref_t<Parameters>>())...}.result;
  });
}

template <typename Lambda>
struct Traceable {
  static_assert(
      requires(const Lambda& lambda) { std::function(lambda); },
      "a kernel is text, or a function whose parameters' types are written out, without `auto`");
  static void trace(const Lambda& lambda) {
    trace_function(lambda, std::type_identity<decltype(std::function(lambda))>());
  }
};

}  // namespace detail

/// Ends the cell with this result, from any depth of branches, loops and helpers. It has the shape of what the kernel
/// returns at its end, and the output gets a type that holds both. Where that would change the type of a traced value
/// at the end, as from `Int` to `Float`, making the kernel throws a `SourceError`.
template <typename R>
void return_(const R& result, std::source_location where = std::source_location::current()) {
  detail::trace::give_result(detail::components_of(result), where);
}

/// Ends the cell without a result, which leaves it 0.
inline void return_() { detail::trace::leave(); }

/// Makes this the cell's value in another output, which `Kernel::results` gives by name. It is 0 where none is kept.
template <typename R>
void keep(std::string_view name, const R& value, std::source_location where = std::source_location::current()) {
  detail::trace::keep(name, detail::components_of(value), where);
}

}  // namespace polykern

#pragma pop_macro("Bool")
