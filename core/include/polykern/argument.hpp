// A value given to a kernel, as an argument or as a constant.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/host_array.hpp>
#include <polykern/tensor.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

namespace polykern {

namespace detail {
struct Lender;
}

/// A tensor, a boolean, a number or a host range, each converted implicitly. It owns its value.
///
/// A value that no kernel can take, such as a ragged range, still converts. The call that gets it throws
/// `InvalidError`, with the name of the parameter or constant.
class POLYKERN_API Argument {
 public:
  /// Shares the tensor; nothing is copied.
  Argument(Tensor tensor);

  // These are in the library, since those of a `std::variant` are slow to compile.
  Argument(const Argument& other);
  Argument(Argument&& other) noexcept;
  Argument& operator=(const Argument& other);
  Argument& operator=(Argument&& other) noexcept;
  ~Argument();

  /// `true` or `false`.
  template <std::same_as<bool> T>
  Argument(T boolean) : value_(boolean) {}

  /// An integer is a whole number, and stays exact. It must be within 2^53 of zero, as in JavaScript, unless the
  /// parameter is declared as a 64-bit integer.
  /// A `float` or a `double` is a fraction, held in the kernel's precision. A `double` that is whole and between 2^24
  /// and 2^53 in size, which float32 might round, is a whole number.
  template <Number T>
  Argument(T number) : Argument(from_number(static_cast<Widened<T>>(number))) {}

  /// Copies the range, unless it is passed straight to a call, which reads it where it is. `double` gives a text kernel
  /// double precision, unless that is set to float32. `bool` becomes u8. Other elements keep their type, unless the
  /// parameter is declared with another one that holds them.
  template <HostRange Range>
  Argument(const Range& range) : Argument(detail::with_host_array(range, from_array)) {}

  /// A range of `double` whose depth is known only at run time, such as one from JSON. `items` are all numbers or
  /// booleans, or all arrays of one shape. It takes the precision of its call, and does not select one.
  static Argument array(std::span<const Argument> items);

 private:
  friend struct detail::Access;
  friend struct detail::Lender;

  /// What is wrong with the value.
  struct Unusable {
    std::string problem;
    /// If it is a whole number that only a parameter of 64 bits can take, that number.
    std::variant<std::monostate, std::int64_t, std::uint64_t> whole{};
  };
  using Value = std::variant<bool, std::int64_t, double, Tensor, Unusable>;

  template <typename T>
  using Widened = std::conditional_t<std::floating_point<T>, T,
                                     std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

  Argument(std::in_place_t /*tag*/, Value value);
  static Argument from_number(std::int64_t number);
  static Argument from_number(std::uint64_t number);
  static Argument from_number(float number);
  static Argument from_number(double number);
  static Argument from_array(const detail::HostArray& array);
  static Argument lent_array(const detail::HostArray& array);

  Value value_;
  /// For a range of `double`, its f64 numbers. `value_` has them in f32.
  std::shared_ptr<const Tensor> unrounded_;
  /// Not 0 in what a pipeline's function is given, so that its uses can be followed.
  std::uint64_t placeholder_id_ = 0;
  /// It was given as a `double`, and is held as a whole number.
  bool was_real_ = false;
};

namespace detail {

struct Lender {
  /// An argument that is destroyed when its call returns, so it need not own a range.
  template <typename T>
  static Argument for_one_call(T&& value) {
    using Plain = std::remove_cvref_t<T>;
    if constexpr (HostRange<Plain>) {
      return with_host_array(value, has_lasting_rows<Plain>() ? Argument::lent_array : Argument::from_array);
    } else {
      return Argument(std::forward<T>(value));
    }
  }
};

template <typename... Values>
std::array<Argument, sizeof...(Values)> pack(Values&&... values) {
  return {Lender::for_one_call(std::forward<Values>(values))...};
}

}  // namespace detail

}  // namespace polykern
