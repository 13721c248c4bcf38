#include "core/lambda/tracer.hpp"

#include <fmt/format.h>
#include <polykern/error.hpp>

#include <algorithm>
#include <atomic>

#include "core/kernel/definition.hpp"
#include "ir/frontend/limits.hpp"

namespace polykern::core {
namespace {

thread_local Tracer* current_tracer = nullptr;

/// No two scopes in the process share a number, so a value from another kernel is known for one.
std::uint64_t new_scope() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

ir::Kernel outline_for(const Settings& settings) {
  if (!settings.constants.empty() || !settings.functions.empty() || !settings.map.empty() ||
      !settings.native_functions.empty() || !settings.live_values.empty() || !settings.argument_types.empty() ||
      !settings.writable.empty()) {
    throw InvalidError(
        "constants, functions, map, native_functions, live_values, argument_types and writable are for a kernel "
        "in JavaScript; one in C++ has captures, C++ functions, keep, typed parameters and InOut");
  }
  ir::Kernel outline = signature_for(settings, asks_for_doubles(settings)).outline();
  outline.grid.fill({1, ir::kMaxAxis});
  outline.scalars.assign(Tracer::kFolded.count, {ir::Type::i32, {0, ir::kMaxAxis}});
  return outline;
}

}  // namespace

Tracer::Tracer(const Settings& given)
    : settings(given), builder(outline_for(given)), outer_(std::exchange(current_tracer, this)), open_{new_scope()} {}

Tracer::~Tracer() { current_tracer = outer_; }

Tracer& Tracer::current() {
  if (current_tracer == nullptr) throw InvalidError("a traced value can only be used inside a kernel's function");
  // A value takes a few calls, and an assignment may make none.
  if (current_tracer->builder.outline().value_count > ir::kMaxSize || ++current_tracer->calls_ > 8 * ir::kMaxSize) {
    throw InvalidError(
        fmt::format("the traced kernel is too large: it passes {} operations; repeat code with for_", ir::kMaxSize));
  }
  return *current_tracer;
}

std::uint64_t Tracer::innermost_scope() { return current_tracer != nullptr ? current_tracer->open_.back() : 0; }

std::uint32_t Tracer::id(Handle handle) const {
  if (std::ranges::binary_search(open_, handle.scope)) return handle.id;
  const auto scope = scopes_.find(handle.scope);
  if (scope == scopes_.end()) throw InvalidError("a traced value of one kernel is used in another");
  refuse(scope->second,
         "a value that is made inside this branch or loop is used after it; declare a Var before it, and "
         "assign to that");
}

std::vector<ir::Value> Tracer::values(std::span<const Handle> handles) const {
  std::vector<ir::Value> found(handles.size());
  std::ranges::transform(handles, found.begin(), [&](Handle each) { return value(each); });
  return found;
}

ir::Type Tracer::type_of(detail::trace::Type type) {
  using enum ir::Type;
  has_doubles = has_doubles || type == detail::trace::Type::f64;
  const ir::Type single = builder.outline().doubles ? f64 : f32;
  return std::array{boolean, i32, u32, single, f64, i64, u64, f64}.at(static_cast<std::size_t>(type));
}

ir::Value Tracer::rounded_value(Handle handle) {
  const ir::Value given = value(handle);
  return given.type == ir::Type::f64 && !has_doubles ? builder.convert(ir::Type::f32, given) : given;
}

void Tracer::in_scope(Where where, const std::function<void()>& body) {
  scopes_.emplace(open_.emplace_back(new_scope()), where);
  body();
  open_.pop_back();
}

void Tracer::at(Where where) {
  std::vector<std::string>& files = source->files;
  auto file = std::ranges::find(files, where.file_name());
  if (file == files.end()) file = files.insert(file, where.file_name());
  builder.set_position({static_cast<std::uint32_t>(file - files.begin()), where.line(), where.column()});
}

void Tracer::refuse(Where where, std::string_view problem) {
  if (where.line() == 0) throw InvalidError(std::string(problem));
  throw SourceError(fmt::format("{}:{}: {}", where.file_name(), where.line(), problem), static_cast<int>(where.line()),
                    static_cast<int>(where.column()));
}

ir::Value converted(ir::Builder& builder, ir::Type type, ir::Value value) {
  if (value.type == type) return value;
  if (type == ir::Type::boolean) return builder.apply(ir::Op::ne, {value, builder.constant(value.type, 0)});
  if (value.type == ir::Type::boolean)
    return builder.select(value, builder.constant(type, 1), builder.constant(type, 0));
  // An integer has the same 64 bits by way of i64 or u64, and its range is known best without that detour.
  const ir::Instruction& maker = builder.definition(value);
  const bool is_detour = maker.op == ir::Op::convert && is_integer(maker.operands[0].type) &&
                         is_integer64(value.type) && is_integer64(type);
  return builder.convert(type, is_detour ? maker.operands[0] : value);
}

ir::Value as_index(ir::Builder& builder, ir::Value integer) {
  if (is_integer64(integer.type)) {
    // No array has an element at either end of i32.
    integer = converted(builder, ir::Type::i64, integer);
    integer = builder.apply(ir::Op::max, {integer, builder.constant(ir::Type::i64, INT32_MIN)});
    integer = builder.apply(ir::Op::min, {integer, builder.constant(ir::Type::i64, INT32_MAX)});
  }
  return converted(builder, ir::Type::i32, integer);
}

}  // namespace polykern::core
