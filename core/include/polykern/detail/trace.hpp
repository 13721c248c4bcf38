// How the templates of the C++ kernel language reach the trace that is being made on this thread. Not for direct use.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/detail/callback.hpp>
#include <polykern/shape.hpp>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <source_location>
#include <span>
#include <string_view>
#include <vector>

namespace polykern::detail::trace {

using Where = std::source_location;

/// A `host_double` is f64 if the kernel turns out to have a `Double` anywhere, and f32 if not. So is what it makes of
/// the floats and integers that it meets, though C++ sees a `Float`.
enum class Type : std::uint8_t { boolean, i32, u32, f32, f64, i64, u64, host_double };

/// A value, a variable, an input or a loop, with the scope in which it is valid.
struct Handle {
  std::uint32_t id = 0;
  std::uint64_t scope = 0;
};

/// One for each of the first axes of an input.
struct POLYKERN_API Indices {
  operator std::span<const Handle>() const;

  std::array<Handle, Shape::kMaxRank> all{};
  std::size_t count = 0;
};

/// The components of one cell's output, in row-major order.
struct POLYKERN_API Components {
  void add(Type type, Handle value, bool is_traced);
  void add_axis(std::size_t size);

  std::uint32_t types = 0;  ///< A bit for each `Type` among them.
  bool from_host = true;    ///< Such as the 0 of `return 0`, whose type says little about the kernel's.
  std::vector<std::uint32_t> shape{};
  std::vector<Handle> values{};
};

/// What lies beyond the ends of an axis.
enum class Edge : std::uint8_t { zero, clamp, mirror, reflect, wrap };

struct Sampling {
  Edge edge = Edge::zero;
  bool from_end = false;  ///< Position 0 is the last element.
};

/// An argument of `print`, or a part of one.
struct Printed {
  enum class Kind : std::uint8_t { text, value, list, members };

  Kind kind = Kind::text;
  std::string_view characters{};
  Handle handle{};
  std::vector<Printed> parts{};
};

POLYKERN_API Handle real(Type type, double value);
POLYKERN_API Handle integer(Type type, std::uint64_t bits);
/// `operation` is a name from the IR's table, or "erf". The operands, but for a condition, are first converted to
/// `type`.
POLYKERN_API Handle compute(std::string_view operation, Type type, std::initializer_list<Handle> operands);
POLYKERN_API Handle convert(Type type, Handle value);
POLYKERN_API Handle reinterpret(Type type, Handle value);
/// An i32 that is within an array's range only if the integer is.
POLYKERN_API Handle to_index(Handle integer, Where where);
POLYKERN_API Handle random();
POLYKERN_API Handle coordinate(std::uint32_t axis);
POLYKERN_API Handle output_size(std::uint32_t axis);

POLYKERN_API Handle add_scalar(Type type);
POLYKERN_API Handle add_input(DType dtype, std::size_t rank, bool image);
POLYKERN_API Handle length(Handle input, std::size_t axis, Where where);
/// An axis whose size is `length` must be the first of this shape. For an argument, that becomes part of its type.
POLYKERN_API void require_axis(Handle length, std::span<const std::uint32_t> shape, Where where);
/// An element holds a value of this shape only if that is empty.
POLYKERN_API void require_no_axis(std::span<const std::uint32_t> shape, Where where);
/// Throws unless a vector of this size has such a component.
POLYKERN_API std::size_t checked_index(std::int64_t index, std::size_t size);
POLYKERN_API Handle read(Handle input, std::span<const Handle> indices, Where where);
/// For an integer, the index to `read` at. A float stays as it is, for `interpolate`.
POLYKERN_API Handle locate(Handle input, std::size_t axis, Sampling sampling, Handle position);
/// As `read`, of what `locate` gave, but blends along each axis that has a float.
POLYKERN_API Handle interpolate(Type type, Handle input, std::span<const Handle> positions,
                                std::span<const Sampling> sampling, Where where);

/// An element of an input that the kernel changes, as a variable for `load` and `store`.
POLYKERN_API Handle element(Handle input, std::span<const Handle> indices, Where where);
/// `operation` is the name of an atomic in the IR.
POLYKERN_API Handle atomic(std::string_view operation, Handle element, std::initializer_list<Handle> values,
                           Where where);

/// A variable has length 0, and takes a null index. It starts as zeros.
POLYKERN_API Handle add_variable(Type type, std::size_t length);
/// The same, with this value in each element.
POLYKERN_API Handle add_filled_variable(Type type, std::size_t length, Handle value);
/// A variable that starts as this value, and has its type.
POLYKERN_API Handle add_variable_from(Handle value);
POLYKERN_API Handle load(Handle variable, const Handle* index);
POLYKERN_API void store(Handle variable, const Handle* index, Handle value);
/// Memory that lasts until the trace ends.
POLYKERN_API void* allocate(std::size_t bytes);

/// The innermost branch or loop that is being traced; 0 outside a kernel's function.
POLYKERN_API std::uint64_t scope();
/// Throws unless C++'s own assignment, to a row that was declared in this scope, runs whenever the row exists.
POLYKERN_API void allow_rebinding(std::uint64_t declared_in);

/// Runs `body` where the condition is `when`. Gives a mark of the place after it.
POLYKERN_API Handle branch(Handle condition, bool when, Callback<void()> body, Where where);
/// What has been traced since the mark has no effect in the cells where the condition holds.
POLYKERN_API void skip_since(Handle mark, Handle condition);
/// Runs one of two bodies, and gives its value.
POLYKERN_API Handle choose(Handle condition, Type type, Callback<Handle()> if_true, Callback<Handle()> if_false,
                           Where where);
POLYKERN_API void loop(Callback<Handle()> test, Callback<void(Handle loop)> body, Where where);
/// The bounds are integers of any types, and the counter's type holds both. The body takes it as `taken_as`.
POLYKERN_API void count(Handle begin, Handle end, double step, Type taken_as,
                        Callback<void(Handle loop, Handle counter)> body, Where where);
/// The same, by an integer that the kernel computes.
POLYKERN_API void count(Handle begin, Handle end, Handle step, Type taken_as,
                        Callback<void(Handle loop, Handle counter)> body, Where where);
/// A null loop is the innermost.
POLYKERN_API void jump(const Handle* loop, bool to_next_iteration, Where where);

POLYKERN_API bool prints();
POLYKERN_API void print(std::initializer_list<Printed> arguments);

/// Comes first, and calls `body` for the rest. That gives what the kernel returns at its end: no values, if nothing.
POLYKERN_API void kernel(bool graphical, Callback<Components()> body);
POLYKERN_API void give_result(const Components& result, Where where);
/// Ends the cell.
POLYKERN_API void leave();
POLYKERN_API void keep(std::string_view name, const Components& output, Where where);

}  // namespace polykern::detail::trace
