// An output of a kernel in C++. It is given values in several places, and its type follows from all of them.
#pragma once

#include <polykern/detail/trace.hpp>

#include <optional>
#include <vector>

#include "core/lambda/tracer.hpp"

namespace polykern::core {

class TracedOutput {
 public:
  using Components = detail::trace::Components;
  using Where = detail::trace::Where;

  /// For `return_`.
  void give(Tracer& tracer, const Components& components, Where where);
  /// For the `return` at the end, which settles the result's type.
  void end_with(Tracer& tracer, const Components& components);
  /// For `keep`, which has one type in all places.
  void keep(Tracer& tracer, std::string_view name, const Components& components, Where where);

  [[nodiscard]] bool is_given() const { return !given_.empty(); }
  /// Adds it to the kernel, after all else. If it was never given a value, it is 0.
  void emit(Tracer& tracer, bool is_result);

  /// One component, in one place.
  struct Given {
    ir::Type type = ir::Type::f32;  ///< As C++ sees it.
    bool in_f64 = false;            ///< As a `Float` is too, if it comes from a `double` of the host's.
    std::optional<ir::Constant> constant{};
    Where where{};
  };

 private:
  ir::Type type_ = ir::Type::f32;
  /// Whether the floats that decide the type all come from a `double` of the host's.
  bool of_host_doubles_ = false;
  std::vector<std::uint32_t> shape_;
  std::vector<std::uint32_t> slots_;
  std::vector<Given> given_;
};

}  // namespace polykern::core
