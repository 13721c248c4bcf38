// Kernels written in C++. `Device::kernel` calls the function once, with stand-ins, and records what it does.
//
//   device.kernel([](pk::Thread thread, pk::In<float, 1> x, pk::Float scale) { return x[thread.x] * scale; })
#pragma once

// Xlib, which EGL may bring in, defines this as a macro. A program that has it can write `Value<bool>`.
#pragma push_macro("Bool")
#undef Bool

#include <polykern/device.hpp>
#include <polykern/lambda/arrays.hpp>
#include <polykern/lambda/control.hpp>
#include <polykern/lambda/maths.hpp>
#include <polykern/lambda/value.hpp>
#include <polykern/lambda/variable.hpp>
#include <polykern/lambda/writable.hpp>

#include <array>
#include <tuple>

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

/// What a cell can hold: its `Element` type, and how to `add` its components to a list.
template <typename R>
struct CellOf {
  static_assert(kNever<R>, "a kernel returns a value, a std::array of them, an Array or a Color");
};

template <Operand R>
struct CellOf<R> {
  using Element = TypeOf<R>;
  static void add(const R& value, std::size_t /*depth*/, trace::Components& into) {
    into.from_host = !Traced<R>;
    into.values.push_back(handle_of(value));
  }
};

template <typename R, std::size_t Size>
struct CellOf<std::array<R, Size>> {
  using Element = typename CellOf<R>::Element;
  static void add(const std::array<R, Size>& values, std::size_t depth, trace::Components& into) {
    if (into.shape.size() == depth) into.shape.push_back(Size);
    for (const R& value : values) CellOf<R>::add(value, depth + 1, into);
  }
};

template <typename T, std::size_t... Sizes>
struct CellOf<Array<T, Sizes...>> {
  using Element = T;
  static void add(const Array<T, Sizes...>& values, std::size_t depth, trace::Components& into) {
    if (into.shape.size() == depth) (into.shape.push_back(Sizes), ...);
    for (std::size_t place = 0; place < (Sizes * ...); ++place) into.values.push_back(values.flat(place).handle());
  }
};

template <>
struct CellOf<Color> {
  using Element = float;
  static void add(const Color& color, std::size_t depth, trace::Components& into) {
    CellOf<std::array<Float, 4>>::add({color.r, color.g, color.b, color.a}, depth, into);
  }
};

template <typename R>
trace::Components components_of(const R& result) {
  trace::Components components{traced_type<typename CellOf<R>::Element>()};
  CellOf<R>::add(result, 0, components);
  return components;
}

template <typename P>
P parameter(std::type_identity<P>) {
  static_assert(kNever<P>,
                "a kernel's parameters are Thread, In<T, Rank>, InOut<T, Rank>, Image, ImageArray, Float, Double, Int, "
                "Uint, Long, Ulong or Bool");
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

template <typename P>
inline constexpr bool kIsWritable = false;
template <typename T, std::size_t Rank>
inline constexpr bool kIsWritable<InOut<T, Rank>> = true;

template <typename R, typename... Parameters>
void trace_function(const std::function<R(Parameters...)>& function) {
  static_assert(!std::is_void_v<R> || (kIsWritable<std::remove_cvref_t<Parameters>> || ...),
                "a kernel returns a value, unless it changes an InOut parameter");
  using Result = std::remove_cvref_t<R>;
  trace::kernel(std::same_as<Result, Color>, [&] {
    // In braces, the parameters are declared in their order.
    std::tuple<std::remove_cvref_t<Parameters>...> values{
        parameter(std::type_identity<std::remove_cvref_t<Parameters>>())...};
    if constexpr (std::is_void_v<R>) {
      std::apply(function, values);
      return trace::Components{.from_host = true};
    } else {
      return components_of<Result>(std::apply(function, values));
    }
  });
}

template <typename Lambda>
struct Traceable {
  static_assert(
      requires(const Lambda& lambda) { std::function(lambda); },
      "a kernel is text, or a function whose parameters' types are written out, without `auto`");
  static void trace(const Lambda& lambda) { trace_function(std::function(lambda)); }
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
