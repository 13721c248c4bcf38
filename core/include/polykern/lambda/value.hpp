// The values of a kernel in C++, and their operators. Types and conversions are C++'s, except that a `double` from the
// host becomes a `float` in a kernel that has no `Double` (but for the digits of integers), and that signed overflow
// wraps and a division by zero gives 0.
#pragma once

#include <polykern/detail/trace.hpp>

#include <concepts>
#include <optional>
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

/// A `Vec` or a `Mat`, or a variable of one. Operators and functions apply to each of its components.
template <typename A>
concept Shaped = requires { typename A::ComponentType; };

template <typename A>
concept Computed = Traced<A> || Shaped<A>;

template <typename A>
concept Numeric = Operand<A> || Shaped<A>;

template <typename A, typename B>
concept Operands = (Computed<A> && Numeric<B>) || (Computed<B> && std::is_arithmetic_v<A>);

/// For these, `*` is the product of linear algebra.
template <typename A, typename B>
concept MatrixFactors = Shaped<A> && Shaped<B> && (A::kRank + B::kRank > 2);

/// `long` and `long long` are one type in a kernel.
template <typename T>
using Canonical =
    std::conditional_t<Integer64<T>, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>, T>;

template <typename A>
struct Held {};
template <typename A>
  requires std::is_arithmetic_v<A>
struct Held<A> {
  using Type = std::conditional_t<std::floating_point<A>, float,
                                  std::conditional_t<std::same_as<A, bool>, bool, Canonical<decltype(+A{})>>>;
};
template <Traced A>
struct Held<A> {
  using Type = Canonical<typename A::TracedType>;
};
template <Shaped A>
struct Held<A> {
  using Type = Canonical<typename A::ComponentType>;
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

template <typename A>
void refuse_change() {
  static_assert(kNever<A>,
                "a value never changes, and an argument is read-only: declare a polykern::Var, and name a member of "
                "one as in body[&Body::mass]");
}

/// Where a variable or an element is held.
struct Place {
  [[nodiscard]] trace::Handle load() const { return trace::load(variable, index ? &*index : nullptr); }
  void store(trace::Handle value) const { trace::store(variable, index ? &*index : nullptr, value); }

  trace::Handle variable{};
  std::optional<trace::Handle> index{};
};

/// The inside of a `Value`, whatever its type. A new vector or struct is made by copying one and filling its leaves in,
/// which needs no constructor of it. The leaves of a `Var<Body>` follow variables, so it is a `Body` that changes.
class Leaf {
 public:
  Leaf(trace::Type type, trace::Handle value) : type_(type), value_(value) {}
  /// A copy keeps what the variable holds now.
  Leaf(const Leaf& other) : Leaf(other.type_, other.handle()) {}
  Leaf& operator=(const Leaf&) = delete;

  [[nodiscard]] trace::Type type() const { return type_; }
  [[nodiscard]] trace::Handle handle() const { return follows_ ? place_.load() : value_; }
  [[nodiscard]] const Place& place() const { return place_; }

  /// These two are only for a leaf of an object that is being made, which may be a `const` member of it.
  void hold(trace::Handle value) const { value_ = value; }
  void follow(const Place& place) const {
    place_ = place;
    follows_ = true;
  }

 private:
  trace::Type type_;
  mutable bool follows_ = false;
  mutable trace::Handle value_;
  mutable Place place_;
};

/// Base classes have a namespace of their own, so that a user's unqualified call does not find the functions here.
namespace bases {

struct Unchanging {
  // clang-format off
  template <typename A> void operator+=(const A& /*value*/) const { refuse_change<A>(); }
  template <typename A> void operator-=(const A& /*value*/) const { refuse_change<A>(); }
  template <typename A> void operator*=(const A& /*value*/) const { refuse_change<A>(); }
  template <typename A> void operator/=(const A& /*value*/) const { refuse_change<A>(); }
  // clang-format on
};

}  // namespace bases

}  // namespace detail

/// A `bool`, an integer of 32 or 64 bits, a `float` or a `double` that the kernel computes. It never changes, and is
/// valid until the end of the body, branch or iteration that made it. Under `Precision::double_`, a `float` is held in
/// f64 too.
template <detail::Primitive T>
class Value : public detail::bases::Unchanging {
 public:
  using TracedType = T;

  /// 0, as for a member that a struct's braces leave out.
  Value() : Value(0) {}
  /// From a traced value, a variable or a host number. It must be written out where a fraction would be cut.
  template <detail::Operand A>
  explicit(detail::kNarrows<detail::TypeOf<A>, T>) Value(const A& operand)
      : Value(detail::trace::convert(detail::traced_type<T>(), detail::handle_of(operand))) {}
  explicit Value(detail::trace::Handle handle) : leaf_(detail::traced_type<T>(), handle) {}
  Value(const Value&) = default;

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,misc-unconventional-assign-operator)
  Value& operator=(const Value& /*other*/) {
    detail::refuse_change<Value>();
    return *this;
  }
  explicit operator bool() const { return detail::refuse_branch<T>(); }

  [[nodiscard]] detail::trace::Handle handle() const { return leaf_.handle(); }
  [[nodiscard]] const detail::Leaf& leaf() const { return leaf_; }

 private:
  detail::Leaf leaf_;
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

template <typename T, typename... As>
struct Reshaped {
  using Type = Value<T>;
};
template <typename T, typename A, typename... As>
struct Reshaped<T, A, As...> : Reshaped<T, As...> {};
template <typename T, Shaped A, typename... As>
struct Reshaped<T, A, As...> {
  using Type = typename A::template With<T>;
};
/// The `Vec` or `Mat` of `T` that has the shape of these operands, or a `Value<T>` if they are all scalars.
template <typename T, typename... As>
using Like = typename Reshaped<T, As...>::Type;

/// A scalar stands for each component.
template <typename A>
trace::Handle component_of(const A& operand, std::size_t place) {
  if constexpr (Shaped<A>) {
    return operand.flat(place).handle();
  } else {
    return handle_of(operand);
  }
}

/// Applies an operation of the IR to scalars, or to each component. The operands are first converted to `type`.
template <typename Result, typename... As>
auto compute_as(trace::Type type, std::string_view operation, const As&... operands) {
  using Whole = Like<Result, As...>;
  if constexpr (Shaped<Whole>) {
    static_assert(((!Shaped<As> || std::same_as<Like<Result, As>, Whole>) && ...),
                  "these vectors or matrices differ in size");
    Whole result;
    for (std::size_t place = 0; place < Whole::kCount; ++place)
      result.flat(place).leaf().hold(trace::compute(operation, type, {component_of(operands, place)...}));
    return result;
  } else {
    return Whole(trace::compute(operation, type, {handle_of(operands)...}));
  }
}

template <typename Result, typename T = Result, typename... As>
auto compute(std::string_view operation, const As&... operands) {
  return compute_as<Result>(traced_type<T>(), operation, operands...);
}

/// Component by component, for matrices too.
template <typename A, typename B>
auto multiply(const A& a, const B& b) {
  return compute<Common<A, B>>("mul", a, b);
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
/// These take two traced operands, or one and a host number. A comparison gives a `Bool` for each component.
template <typename A, typename B> requires detail::Operands<A, B>
auto operator+(const A& a, const B& b) { return detail::compute<detail::Common<A, B>>("add", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator-(const A& a, const B& b) { return detail::compute<detail::Common<A, B>>("sub", a, b); }
template <typename A, typename B> requires(detail::Operands<A, B> && !detail::MatrixFactors<A, B>)
auto operator*(const A& a, const B& b) { return detail::multiply(a, b); }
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
auto operator==(const A& a, const B& b) { return detail::compute<bool, detail::Common<A, B>>("eq", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator!=(const A& a, const B& b) { return detail::compute<bool, detail::Common<A, B>>("ne", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator<(const A& a, const B& b) { return detail::compute<bool, detail::Common<A, B>>("lt", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator<=(const A& a, const B& b) { return detail::compute<bool, detail::Common<A, B>>("le", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator>(const A& a, const B& b) { return b < a; }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator>=(const A& a, const B& b) { return b <= a; }

/// Both sides are always evaluated, which is safe since a read out of range gives 0.
template <typename A, typename B> requires detail::Operands<A, B>
auto operator&&(const A& a, const B& b) { return detail::compute<bool>("bit_and", a, b); }
template <typename A, typename B> requires detail::Operands<A, B>
auto operator||(const A& a, const B& b) { return detail::compute<bool>("bit_or", a, b); }

template <detail::Computed A> auto operator!(const A& a) { return detail::compute<bool>("bit_not", a); }
template <detail::Computed A> auto operator~(const A& a) { return detail::on_bits<detail::Common<A, A>>("bit_not", a); }
template <detail::Computed A> auto operator-(const A& a) { return detail::compute<detail::Common<A, A>>("neg", a); }
template <detail::Computed A> auto operator+(const A& a) { return detail::Like<detail::Common<A, A>, A>(a); }
// clang-format on

}  // namespace polykern
