#include "core/lambda/traced_output.hpp"

#include <fmt/ranges.h>
#include <polykern/error.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "core/kernel/type_names.hpp"
#include "ir/frontend/pixels.hpp"

namespace polykern::core {
namespace {

using Given = TracedOutput::Given;

struct NamedType {
  ir::Type type;
  std::string_view name;
};

/// In the order of C++'s usual conversions.
constexpr auto kRisingTypes = std::to_array<NamedType>({{ir::Type::boolean, "Bool"},
                                                        {ir::Type::i32, "Int"},
                                                        {ir::Type::u32, "Uint"},
                                                        {ir::Type::i64, "Long"},
                                                        {ir::Type::u64, "Ulong"},
                                                        {ir::Type::f32, "Float"},
                                                        {ir::Type::f64, "Double"}});

auto find_type(ir::Type type) { return std::ranges::find(kRisingTypes, type, &NamedType::type); }

bool holds(ir::Type type, const Given& given) {
  if (given.type == type || given.type == ir::Type::boolean) return true;
  if (given.constant &&
      (is_float(type) || ir::Constant::of(type, given.constant->real()).real() == given.constant->real()))
    return true;
  if (is_float(type)) return given.type != ir::Type::f64;
  return is_integer(given.type) && (type == ir::Type::u64 || (type == ir::Type::i64 && !is_integer64(given.type)));
}

/// The first type from `least` on that holds all of them.
ir::Type type_holding(ir::Type least, std::span<const Given> all) {
  return std::find_if(find_type(least), kRisingTypes.end(),
                      [&](const NamedType& candidate) {
                        return std::ranges::all_of(all,
                                                   [&](const Given& given) { return holds(candidate.type, given); });
                      })
      ->type;
}

/// A traced value at the end says what the result is, so the others are converted as in an assignment. But an integer
/// that is longer keeps its bits.
ir::Type type_for_traced(ir::Type last, std::span<const Given> all) {
  bool has_longer = false;
  for (const Given& given : all) {
    if (holds(last, given)) continue;
    if (!is_integer(last) || !is_integer(given.type)) {
      Tracer::refuse(given.where,
                     fmt::format("this returns {0}, and the kernel's last return {1}, which would lose part of it: "
                                 "write {0}(...) there, or {1}(...) here",
                                 find_type(given.type)->name, find_type(last)->name));
    }
    has_longer = has_longer || size_of(given.type) > size_of(last);
  }
  return has_longer ? type_holding(last, all) : last;
}

bool are_host_doubles(std::span<const Given> all) {
  return !all.empty() &&
         std::ranges::all_of(all, [](const Given& given) { return given.in_f64 || !is_float(given.type); });
}

using detail::trace::Type;

/// The type of a cell. Where a struct mixes types, it is the one that NumPy would choose, which holds each exactly.
Type cell_type(const detail::trace::Components& components, detail::trace::Where where) {
  const auto has = [&](Type type) { return ((components.types >> static_cast<unsigned>(type)) & 1U) != 0; };
  if (components.types == 0) return Type::f32;
  const bool has_fractions = has(Type::f32) || has(Type::f64);
  if ((has_fractions && (has(Type::i64) || has(Type::u64))) || (has(Type::u64) && (has(Type::i32) || has(Type::i64)))) {
    Tracer::refuse(where,
                   "no type holds all the members of this struct exactly: convert its 64-bit integers, or give them "
                   "an output of their own with keep");
  }
  if (has(Type::f64)) return Type::f64;
  // This f64 only keeps whole numbers exact, so the kernel still runs on every backend.
  if (has(Type::f32)) return has(Type::i32) || has(Type::u32) ? Type::host_double : Type::f32;
  if (has(Type::i32) && has(Type::u32)) return Type::i64;
  return static_cast<Type>(std::bit_width(components.types) - 1);
}

}  // namespace

void TracedOutput::give(Tracer& tracer, const Components& components, Where where) {
  if (components.values.empty() || components.values.size() > ir::kMaxComponents) {
    Tracer::refuse(where, fmt::format("a cell holds from 1 to {} numbers", ir::kMaxComponents));
  }
  if (is_given() && shape_ != components.shape) {
    Tracer::refuse(where, fmt::format("a cell is given the shape [{}] in one place and [{}] in another",
                                      fmt::join(shape_, ", "), fmt::join(components.shape, ", ")));
  }
  shape_ = components.shape;
  const Type type = cell_type(components, where);
  for (std::size_t index = 0; ir::Value value : tracer.values(components.values)) {
    if (type == Type::host_double && is_float(value.type))
      value = converted(tracer.builder, tracer.type_of(Type::f32), value);
    if (index == slots_.size()) slots_.push_back(tracer.builder.add_slot({}));
    tracer.builder.store(slots_[index++], value);
    given_.push_back({tracer.type_of(type), value.type == ir::Type::f64, tracer.builder.constant_of(value), where});
  }
}

void TracedOutput::end_with(Tracer& tracer, const Components& components) {
  const std::size_t earlier = given_.size();
  if (!components.values.empty() || !components.shape.empty()) give(tracer, components, {});
  const ir::Type last = tracer.type_of(cell_type(components, {}));
  const bool may_widen = components.from_host || tracer.source->graphical;
  type_ = may_widen ? type_holding(last, given_) : type_for_traced(last, given_);
  of_host_doubles_ = are_host_doubles(std::span(given_).subspan(is_float(last) ? earlier : 0));
}

void TracedOutput::keep(Tracer& tracer, std::string_view name, const Components& components, Where where) {
  const ir::Type type = tracer.type_of(cell_type(components, where));
  if (is_given() && type_ != type) Tracer::refuse(where, fmt::format("'{}' is kept with another type elsewhere", name));
  const std::size_t earlier = given_.size();
  give(tracer, components, where);
  type_ = type;
  of_host_doubles_ = (earlier == 0 || of_host_doubles_) && are_host_doubles(std::span(given_).subspan(earlier));
}

void TracedOutput::emit(Tracer& tracer, bool is_result) {
  ir::Builder& builder = tracer.builder;
  const ir::Type type = type_ == ir::Type::f32 && of_host_doubles_ && tracer.has_doubles ? ir::Type::f64 : type_;
  const bool draws = is_result && tracer.source->graphical;
  ir::Element element = draws ? ir::Element::u8 : element_holding(type).value_or(ir::Element::u8);
  if (const std::string& name = tracer.settings.return_type; is_result && !draws && !name.empty()) {
    const ResultType declared = result_type_named(name);
    if (declared.cell_shape.value_or(shape_) != shape_)
      throw InvalidError(fmt::format("the kernel does not return the shape of '{}'", name));
    const bool doubles = type == ir::Type::f64 || builder.outline().doubles;
    element = declared.element.value_or(doubles ? ir::Element::f64 : ir::Element::f32);
  }

  if (slots_.empty()) slots_.push_back(builder.add_slot({}));
  const auto index = static_cast<std::uint32_t>(builder.outline().outputs.size());
  builder.outline().outputs.push_back({element, shape_});
  for (std::uint32_t component = 0; const std::uint32_t slot : slots_) {
    builder.outline().slots[slot].type = type;
    ir::Value held = builder.load(slot);
    if (is_result && tracer.source->gives_booleans) held = converted(builder, ir::Type::boolean, held);
    held = converted(builder, draws ? ir::Type::f32 : value_type(element), held);
    builder.emit(index, component++, draws ? ir::channel_byte(builder, held) : held);
  }
}

}  // namespace polykern::core
