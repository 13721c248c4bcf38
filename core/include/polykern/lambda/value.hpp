// The values of a kernel in C++, and their operators. Types and conversions are C++'s, except that a `double` from the
// host becomes a `float` in a kernel that has no `Double` (but for the digits of integers), and that signed overflow
// wraps and a division by zero gives 0.
#pragma once

#include <polykern/detail/trace.hpp>

#include <concepts>
#include <type_traits>

namespace polykern {

namespace detail {

template <typename T, typename... Ts>
concept OneOf = (std::same_as<T, Ts> || ...);

template <typename T>
concept Primitive = OneOf<T, bool, int, unsigned, long, unsigned long, long long, unsigned long long, float, double>;

template <typename T>
concept Integer64 = std::integral<T> && sizeof(T) == sizeof(std::int64_t);

template <typename A>
concept Traced = requires { typename A::TracedType; };

/// A traced value or variable, or a number or boolean of the host's.
template <typename A>
concept Operand = Traced<A> || std::is_arithmetic_v<A>;

template <typename A, typename B>
concept Operands = Operand<A> && Operand<B> && (Traced<A> || Traced<B>);

/// `long` and `long long` are one type in a kernel.
template <typename T>
using Canonical =
    std::conditional_t<Integer64<T>, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>, T>;

template <typename A>
struct Held {
  using Type = std::conditional_t<std::floating_point<A>, float,
                                  std::conditional_t<std::same_as<A, bool>, bool, Canonical<decltype(+A{})>>>;
};
template <Traced A>
struct Held<A> {
  using Type = Canonical<typename A::TracedType>;
};
template <typename A>
using TypeOf = typename Held<A>::Type;

template <typename A, typename B>
using Common = decltype(TypeOf<A>{} + TypeOf<B>{});

template <typename From, typename To>
inline constexpr bool kNarrows = (std::floating_point<From> && !std::same_as<To, From> && !std::same_as<To, double>) ||
                                 (std::same_as<To, bool> && !std::same_as<From, bool>);

template <typename>
inline constexpr bool kNever = false;

template <Primitive T>
constexpr trace::Type traced_type() {
  if (std::same_as<T, bool>) return trace::Type::boolean;
  if (std::floating_point<T>) return std::same_as<T, float> ? trace::Type::f32 : trace::Type::f64;
  if (Integer64<T>) return std::is_signed_v<T> ? trace::Type::i64 : trace::Type::u64;
  return std::is_signed_v<T> ? trace::Type::i32 : trace::Type::u32;
}

/// With all its digits, which only the operation that takes it may round.
template <Operand A>
trace::Handle handle_of(const A& operand) {
  if constexpr (Traced<A>) {
    return operand.handle();
  } else if constexpr (std::floating_point<A>) {
    return trace::real(std::same_as<A, float> ? trace::Type::f32 : trace::Type::host_double,
                       static_cast<double>(operand));
  } else {
    return trace::integer(traced_type<TypeOf<A>>(), static_cast<std::uint64_t>(TypeOf<A>{operand}));
  }
}

template <typename A>
constexpr bool refuse_branch() {
  static_assert(kNever<A>,
                "a traced value is not known until the kernel runs, so C++ cannot branch on it: use "
                "polykern::if_, while_ or select");
  return false;
}

}  // namespace detail

/// A `bool`, an integer of 32 or 64 bits, a `float` or a `double` that the kernel computes. It never changes, and is
/// valid until the end of the body, branch or iteration that made it. Under `Precision::double_`, a `float` is held in
/// f64 too.
template <detail::Primitive T>
class Value {
 public:
  using TracedType = T;

  /// From a traced value, a variable or a host number. It must be written out where a fraction would be cut.
  template <detail::Operand A>
  explicit(detail::kNarrows<detail::TypeOf<A>, T>) Value(const A& operand)
      : handle_(detail::trace::convert(detail::traced_type<T>(), detail::handle_of(operand))) {}
  explicit Value(detail::trace::Handle handle) : handle_(handle) {}
  Value(const Value&) = default;

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,misc-unconventional-assign-operator)
  Value& operator=(const Value&) { return refuse_change(); }
  Value& operator+=(const Value&) { return refuse_change(); }
  Value& operator-=(const Value&) { return refuse_change(); }
  Value& operator*=(const Value&) { return refuse_change(); }
  Value& operator/=(const Value&) { return refuse_change(); }
  explicit operator bool() const { return detail::refuse_branch<T>(); }

  [[nodiscard]] detail::trace::Handle handle() const { return handle_; }

 private:
  Value& refuse_change() {
    static_assert(detail::kNever<T>, "a Value never changes, and an argument is read-only: declare a polykern::Var");
    return *this;
  }

  detail::trace::Handle handle_;
};

/// The seven kinds of value.
using Bool = Value<bool>;
using Int = Value<std::int32_t>;
using Uint = Value<std::uint32_t>;
using Long = Value<std::int64_t>;
using Ulong = Value<std::uint64_t>;
using Float = Value<float>;
using Double = Value<double>;

namespace detail {

template <typename Result, typename T = Result, typename... As>
Value<Result> compute(std::string_view operation, const As&... operands) {
  return Value<Result>(trace::compute(operation, traced_type<T>(), {handle_of(operands)...}));
}

template <typename T, typename... As>
auto on_bits(std::string_view operation, const As&... operands) {
  static_assert((std::integral<TypeOf<As>> && ...), "this operator takes integers: convert with Int(...), or use fmod");
  return compute<T>(operation, operands...);
}

/// Two booleans stay a boolean.
template <typename A, typename B>
using Joined = std::conditional_t<std::same_as<TypeOf<A>, TypeOf<B>>, TypeOf<A>, Common<A, B>>;

}  // namespace detail

// clang-format off
/// These take two traced operands, or one and a host number.
template <typename A, typename B> requires detail::Operands<A, B>
auto operator+(const A& a, const B& b) { return detail::compute<detail::Common<A, B>>("add", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator-(const A& a, const B& b) { return detail::compute<detail::Common<A, B>>("sub", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator*(const A& a, const B& b) { return detail::compute<detail::Common<A, B>>("mul", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator/(const A& a, const B& b) { return detail::compute<detail::Common<A, B>>("div", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator%(const A& a, const B& b) { return detail::on_bits<detail::Common<A, B>>("rem", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator&(const A& a, const B& b) { return detail::on_bits<detail::Joined<A, B>>("bit_and", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator|(const A& a, const B& b) { return detail::on_bits<detail::Joined<A, B>>("bit_or", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator^(const A& a, const B& b) { return detail::on_bits<detail::Joined<A, B>>("bit_xor", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator<<(const A& a, const B& b) { return detail::on_bits<detail::Common<A, A>>("shl", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator>>(const A& a, const B& b) { return detail::on_bits<detail::Common<A, A>>("shr", a, b); }

template <typename A, typename B> requires detail::Operands<A, B>
Bool operator==(const A& a, const B& b) { return detail::compute<bool, detail::Common<A, B>>("eq", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
Bool operator!=(const A& a, const B& b) { return detail::compute<bool, detail::Common<A, B>>("ne", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
Bool operator<(const A& a, const B& b) { return detail::compute<bool, detail::Common<A, B>>("lt", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
Bool operator<=(const A& a, const B& b) { return detail::compute<bool, detail::Common<A, B>>("le", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
Bool operator>(const A& a, const B& b) { return b < a; }
template <typename A, typename B> requires detail::Operands<A, B>
Bool operator>=(const A& a, const B& b) { return b <= a; }

/// Both sides are always evaluated, which is safe since a read out of range gives 0.
template <typename A, typename B> requires detail::Operands<A, B>
Bool operator&&(const A& a, const B& b) { return detail::compute<bool>("bit_and", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
Bool operator||(const A& a, const B& b) { return detail::compute<bool>("bit_or", a, b); }

template <detail::Traced A> Bool operator!(const A& a) { return detail::compute<bool>("bit_not", a); }
template <detail::Traced A> auto operator~(const A& a) { return detail::on_bits<detail::Common<A, A>>("bit_not", a); }
template <detail::Traced A> auto operator-(const A& a) { return detail::compute<detail::Common<A, A>>("neg", a); }
template <detail::Traced A> auto operator+(const A& a) { return Value<detail::Common<A, A>>(a); }
// clang-format on

}  // namespace polykern
