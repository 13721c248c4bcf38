// How the templates of the C++ kernel language reach the trace that is being made on this thread. Not for direct use.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/shape.hpp>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <source_location>
#include <span>
#include <string_view>
#include <vector>

namespace polykern::detail::trace {

using Where = std::source_location;

enum class Type : std::uint8_t { boolean, i32, u32, f32, f64 };

/// A value, a variable, an input or a loop, with the scope in which it is valid.
struct Handle {
  std::uint32_t id = 0;
  std::uint64_t scope = 0;
};

/// The components of one cell's output, in row-major order.
struct Components {
  Type type = Type::f32;
  std::vector<std::uint32_t> shape{};
  std::vector<Handle> values{};
};

POLYKERN_API Handle constant(Type type, double value);
/// `operation` is a name from the IR's table.
POLYKERN_API Handle compute(std::string_view operation, std::initializer_list<Handle> operands);
POLYKERN_API Handle convert(Type type, Handle value);
POLYKERN_API Handle reinterpret(Type type, Handle value);
POLYKERN_API Handle random();
POLYKERN_API Handle coordinate(std::uint32_t axis);
POLYKERN_API Handle output_size(std::uint32_t axis);

POLYKERN_API Handle add_scalar(Type type);
POLYKERN_API Handle add_input(DType dtype, std::size_t rank, bool image);
POLYKERN_API Handle length(Handle input, std::size_t axis, Where where);
POLYKERN_API Handle read(Handle input, std::span<const Handle> indices, Where where);

/// An element of an input that the kernel changes, as a variable for `load` and `store`.
POLYKERN_API Handle element(Handle input, std::span<const Handle> indices, Where where);
/// `operation` is the name of an atomic in the IR.
POLYKERN_API Handle atomic(std::string_view operation, Handle element, std::initializer_list<Handle> values);

/// A variable has length 0, and takes a null index. It starts as zeros.
POLYKERN_API Handle add_variable(Type type, std::size_t length);
POLYKERN_API Handle load(Handle variable, const Handle* index);
POLYKERN_API void store(Handle variable, const Handle* index, Handle value);

/// Runs `body` where the condition is `when`.
POLYKERN_API void branch(Handle condition, bool when, const std::function<void()>& body, Where where);
POLYKERN_API void loop(const std::function<Handle()>& test, const std::function<void(Handle)>& body,
                       const std::function<void()>& step, Where where);
/// A null loop is the innermost.
POLYKERN_API void jump(const Handle* loop, bool to_next_turn, Where where);

/// Comes first, and calls `body` for the rest.
POLYKERN_API void kernel(Type result, bool graphical, const std::function<void()>& body);
POLYKERN_API void give_result(const Components& result, Where where);
/// Ends the cell.
POLYKERN_API void leave();
POLYKERN_API void keep(std::string_view name, const Components& output, Where where);

}  // namespace polykern::detail::trace
