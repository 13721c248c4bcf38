// The numbers of a trace, and the operations on them.
#include <polykern/detail/trace.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/lambda/tracer.hpp"
#include "ir/lower/maths/erf.hpp"

namespace polykern::detail::trace {
namespace {

using core::converted;
using core::Tracer;
using ir::Op;

/// Compares an integer with a `double` that is known, as two integers. As floats, 999999999 would not be below 1e9.
std::optional<ir::Value> compared_exactly(ir::Builder& builder, Op op, std::vector<ir::Value> sides) {
  const std::size_t known = sides[0].type == ir::Type::f64 ? 0 : 1;
  const std::optional<ir::Constant> real = builder.constant_of(sides[known]);
  const ir::Type own = sides[1 - known].type;
  if (!real || real->type != ir::Type::f64 || !is_integer(own)) return std::nullopt;
  const double bound = (op == Op::lt) == (known == 1) ? std::ceil(real->real()) : std::floor(real->real());
  if (!(std::abs(bound) < ir::kMaxWhole) || (own == ir::Type::u64 && bound < 0)) return std::nullopt;
  if ((op == Op::eq || op == Op::ne) && bound != real->real()) return builder.boolean(op == Op::ne);

  const ir::Type type = ir::Constant::of(own, bound).real() == bound ? own : ir::Type::i64;
  sides[known] = builder.constant(type, bound);
  sides[1 - known] = converted(builder, type, sides[1 - known]);
  return builder.apply(op, sides);
}

/// Whether the operation would give quite another result, were this constant a float.
bool needs_a_double(Op op, double constant) {
  if (info(op).typing != ir::Typing::same || constant == 0 || !std::isfinite(constant)) return false;
  const double rounded = ir::Constant::of(ir::Type::f32, constant).real();
  return rounded == 0 || (std::isinf(rounded) && op != Op::min && op != Op::max);
}

/// These give the same bits in i64 as in u64. There the ranges can follow `x - 1` below 0, and prove it small.
bool ignores_sign(Op op) { return op == Op::add || op == Op::sub || op == Op::mul || op == Op::neg; }

}  // namespace

Handle real(Type type, double value) {
  Tracer& tracer = Tracer::current();
  return tracer.handle(tracer.builder.constant(tracer.type_of(type), value));
}

Handle integer(Type type, std::uint64_t bits) {
  Tracer& tracer = Tracer::current();
  return tracer.handle(
      tracer.builder.constant(ir::Constant::of_integer(tracer.type_of(type), static_cast<std::int64_t>(bits))));
}

Handle compute(std::string_view operation, Type type, std::initializer_list<Handle> operands) {
  Tracer& tracer = Tracer::current();
  ir::Builder& builder = tracer.builder;
  if (operation == "erf") {
    // Its formula depends on the type, so that cannot be left open until the trace ends.
    const Handle x = convert(type == Type::f64 ? type : Type::f32, *operands.begin());
    return tracer.handle(ir::erf(term(builder, tracer.value(x))).value);
  }
  const Op op = ir::op_named(operation).value();
  std::vector<ir::Value> values = tracer.values(operands);
  if (info(op).typing == ir::Typing::compare) {
    if (const std::optional<ir::Value> exact = compared_exactly(builder, op, values)) return tracer.handle(*exact);
  }

  const bool meets_host_double = type == Type::f32 && std::ranges::count(values, ir::Type::f64, &ir::Value::type) > 0;
  const ir::Type common = tracer.type_of(meets_host_double ? Type::host_double : type);
  const bool as_signed = common == ir::Type::u64 && ignores_sign(op);
  for (ir::Value& value : std::span(values).subspan(op == Op::select ? 1 : 0)) {
    const std::optional<ir::Constant> known = builder.constant_of(value);
    if (known && needs_a_double(op, known->real())) tracer.beyond_float = known->real();
    value = converted(builder, as_signed ? ir::Type::i64 : common, value);
  }
  const ir::Value result = builder.apply(op, values);
  return tracer.handle(as_signed ? converted(builder, common, result) : result);
}

Handle convert(Type type, Handle value) {
  Tracer& tracer = Tracer::current();
  return tracer.handle(converted(tracer.builder, tracer.type_of(type), tracer.value(value)));
}

Handle reinterpret(Type type, Handle value) {
  Tracer& tracer = Tracer::current();
  ir::Builder& builder = tracer.builder;
  const ir::Value bits = tracer.value(value);
  const ir::Type target = tracer.type_of(type);
  if (is_float(target) == is_float(bits.type)) return convert(type, value);
  // The bits of a `Float` are a float32's, even where it is held in f64.
  const ir::Type real = size_of(is_float(target) ? bits.type : target) == sizeof(float) ? ir::Type::f32 : ir::Type::f64;
  if (is_float(target)) return convert(type, tracer.handle(builder.cast(Op::bitcast, real, bits)));
  return tracer.handle(builder.cast(Op::bitcast, target, builder.convert(real, bits)));
}

Handle to_index(Handle integer, Where where) {
  Tracer& tracer = Tracer::current();
  const ir::Value index = tracer.value(integer);
  // The headers index with constants, and an error must not name those.
  if (!tracer.builder.constant_of(index)) tracer.at(where);
  return tracer.handle(core::as_index(tracer.builder, index));
}

}  // namespace polykern::detail::trace
