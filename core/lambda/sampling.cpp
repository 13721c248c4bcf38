// The reads of a trace that clamp, mirror, wrap or interpolate.
#include <polykern/detail/trace.hpp>

#include "core/lambda/tracer.hpp"
#include "ir/frontend/sampling.hpp"

namespace polykern::detail::trace {
namespace {

ir::Sampling sampling_in_ir(Sampling sampling, bool linear) {
  using enum ir::Edge;
  const ir::Edge edge = std::array{zero, clamp, mirror, reflect, wrap}.at(static_cast<std::size_t>(sampling.edge));
  return {edge, linear, sampling.from_end};
}

}  // namespace

Handle locate(Handle input, std::size_t axis, Sampling sampling, Handle position) {
  core::Tracer& tracer = core::Tracer::current();
  const ir::Value given = tracer.value(position);
  const ir::Type type = given.type;
  if (is_float(type)) return position;
  // Where an axis repeats, every bit of the index counts.
  const bool keeps_type =
      type != ir::Type::boolean && sampling.edge != Edge::zero && (sampling.edge != Edge::clamp || !is_integer64(type));
  const ir::Term index = term(tracer.builder, keeps_type ? given : core::as_index(tracer.builder, given));
  const ir::Term length = index.with(tracer.builder.length(tracer.id(input), axis));
  return tracer.handle(ir::sampled_index(sampling_in_ir(sampling, false), index, length).value);
}

Handle interpolate(Type type, Handle input, std::span<const Handle> positions, std::span<const Sampling> sampling,
                   Where where) {
  core::Tracer& tracer = core::Tracer::current();
  tracer.at(where);
  ir::Builder& builder = tracer.builder;
  const ir::Type fraction = tracer.type_of(type);
  std::vector<ir::SamplePoint> point;
  for (const Handle given : positions) {
    ir::Term position = term(builder, tracer.rounded_value(given));
    if (position.type() == ir::Type::f32) position = position.to(fraction);
    point.push_back({sampling_in_ir(sampling[point.size()], is_float(position.type())), position,
                     position.with(builder.length(tracer.id(input), point.size()))});
  }
  const auto element = [&](const std::vector<ir::Value>& indices) {
    return term(builder, builder.read(tracer.id(input), indices)).to(fraction);
  };
  return tracer.handle(ir::interpolate(point, element).value);
}

}  // namespace polykern::detail::trace
