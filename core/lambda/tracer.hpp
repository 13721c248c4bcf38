// Builds IR from the calls that a kernel in C++ makes while it is traced.
#pragma once

#include <polykern/detail/trace.hpp>
#include <polykern/settings.hpp>

#include <map>
#include <memory>
#include <memory_resource>
#include <optional>
#include <set>

#include "core/kernel/fixed_source.hpp"
#include "ir/builder.hpp"
#include "ir/frontend/random.hpp"

namespace polykern::core {

/// What the functions of polykern/detail/trace.hpp share.
class Tracer {
 public:
  using Handle = detail::trace::Handle;
  using Where = detail::trace::Where;

  /// While a kernel is traced, these are its first scalars, since a `Thread` may come before the other parameters.
  static constexpr ir::FoldedSizes kFolded{0, ir::kMaxFolded};

  /// Throws `InvalidError` if there is none, or if its kernel has grown too large.
  static Tracer& current();
  /// Of the current one; 0 if there is none.
  static std::uint64_t innermost_scope();

  [[nodiscard]] Handle handle(std::uint32_t id) const { return {id, open_.back()}; }
  [[nodiscard]] Handle handle(ir::Value value) const { return handle(value.id); }
  /// Both throw unless the handle's scope is still open.
  [[nodiscard]] std::uint32_t id(Handle handle) const;
  [[nodiscard]] ir::Value value(Handle handle) const { return builder.definition({id(handle)}).result; }
  [[nodiscard]] std::vector<ir::Value> values(std::span<const Handle> handles) const;
  /// It takes note of a `Double`.
  ir::Type type_of(detail::trace::Type type);
  /// As its C++ type says: a `double` of the host's is rounded to a `Float`, unless the kernel has a `Double` by now.
  ir::Value rounded_value(Handle handle);

  void in_scope(Where where, const std::function<void()>& body);
  /// Gives the next instructions this place.
  void at(Where where);
  [[noreturn]] static void refuse(Where where, std::string_view problem);

  struct Loop {
    ir::Label end = 0;
    ir::Label next_iteration = 0;
  };
  /// An element of an input that the kernel changes.
  struct Element {
    std::uint32_t input = 0;
    std::vector<ir::Value> indices{};
    Where where{};
  };

  const Settings& settings;
  ir::Builder builder;
  ir::RandomStream random{builder};
  ir::LogWriter log{builder};
  std::shared_ptr<FixedSource> source = std::make_shared<FixedSource>();
  std::vector<Loop> loops;  ///< Those around the current place.
  std::vector<Element> elements;
  std::set<std::uint32_t> marks;  ///< The slots that only mark places for `finish_branches`.
  std::pmr::monotonic_buffer_resource memory;
  bool has_doubles = builder.outline().doubles;
  /// A `double` of the host's that cannot do its work as a float.
  std::optional<double> beyond_float;

 protected:
  /// It is this thread's current one for as long as it lives.
  explicit Tracer(const Settings& given);
  ~Tracer();

 private:
  Tracer* outer_;
  std::size_t calls_ = 0;
  std::vector<std::uint64_t> open_;
  std::map<std::uint64_t, Where> scopes_;
};

/// C++'s own conversion, to and from `bool` too.
ir::Value converted(ir::Builder& builder, ir::Type type, ir::Value value);

/// An integer as an i32, which is out of range wherever it is.
ir::Value as_index(ir::Builder& builder, ir::Value integer);

}  // namespace polykern::core
