#include "core/lambda/traced_source.hpp"

#include <fmt/format.h>
#include <polykern/error.hpp>

#include <algorithm>

#include "core/kernel/definition.hpp"
#include "core/lambda/finish_branches.hpp"
#include "core/lambda/resolve_types.hpp"
#include "core/lambda/traced_output.hpp"
#include "ir/features.hpp"
#include "ir/frontend/limits.hpp"
#include "ir/verify.hpp"

namespace polykern::core {
namespace {

/// Adds the kernel's outputs to a tracer. Every tracer is one of these.
struct KernelTracer final : Tracer {
  explicit KernelTracer(const Settings& given) : Tracer(given) {}
  static KernelTracer& of_thread() { return static_cast<KernelTracer&>(Tracer::current()); }
  std::shared_ptr<const KernelSource> finish() &&;

  std::vector<TracedOutput> outputs;  ///< The result comes first.
  ir::Label end = 0;
};

/// What a kernel returns, with the alpha that a `Vec3` lacks if the kernel draws.
detail::trace::Components as_result(const Tracer& tracer, detail::trace::Components result, Tracer::Where where) {
  using detail::trace::Type;
  if (!tracer.source->graphical) return result;
  if (result.shape == std::vector{3U}) {
    result.shape = {4};
    result.values.push_back(detail::trace::real(Type::f32, 1));
  }
  if (result.shape != std::vector{4U})
    Tracer::refuse(where, "a graphical kernel in C++ returns a Color, a Vec3 or a Vec4");
  return result;
}

/// Puts the folded sizes after the scalars of the parameters, where a call has them.
ir::FoldedSizes move_folded_sizes(ir::Kernel& kernel, const std::vector<SourceParameter>& parameters) {
  const auto given = static_cast<std::uint32_t>(
      std::ranges::count_if(parameters, [](const SourceParameter& one) { return one.scalar != ir::Type::none; }));
  const std::uint32_t both = given + Tracer::kFolded.count;
  std::rotate(kernel.scalars.begin(), kernel.scalars.begin() + Tracer::kFolded.count, kernel.scalars.begin() + both);
  ir::walk(kernel.body, [&](ir::Instruction& use) {
    if (use.op == ir::Op::scalar && use.scalar() < both) use.set_scalar((use.scalar() + given) % both);
  });
  return {given, Tracer::kFolded.count};
}

std::shared_ptr<const KernelSource> KernelTracer::finish() && {
  source->gives_booleans = gives_booleans(settings) && !source->graphical;
  if (beyond_float && !has_doubles) {
    throw InvalidError(fmt::format(
        "the kernel computes in float, which cannot hold {0}: write Double({0}), or a number that a float holds",
        *beyond_float));
  }
  if (!outputs.front().is_given() && outputs.size() == 1) {
    if (elements.empty()) throw InvalidError("the kernel returns nothing, and changes no InOut");
    // Its result is then taken for f32 zeros.
    if (settings.return_type.empty()) outputs.clear();
  }
  for (TracedOutput& output : outputs) output.emit(*this, &output == outputs.data());
  ir::Kernel& kernel = source->kernels.emplace_back(std::move(builder).finish());
  kernel.doubles = false;
  source->folded = move_folded_sizes(kernel, source->parameters);
  finish_branches(kernel, marks);
  kernel = resolve_types(kernel, has_doubles);
  source->keeps_wholes_in_f64 = !has_doubles && ir::features_of(kernel).f64;
  try {
    ir::verify(kernel);
    ir::require_within_limits(kernel);
  } catch (const ir::InvalidKernel& error) {
    throw InvalidError(fmt::format("the traced kernel is beyond polykern's limits: {}", error.what()));
  }
  if (!log.formats().empty()) {
    source->printing = {kernel, log.formats()};
    kernel = ir::without_log(kernel);
  }
  return source;
}

}  // namespace

std::shared_ptr<const KernelSource> traced_source(const std::function<void()>& trace, const Settings& settings) {
  KernelTracer tracer(settings);
  trace();
  return std::move(tracer).finish();
}

}  // namespace polykern::core

namespace polykern::detail::trace {

void kernel(bool graphical, Callback<Components()> body) {
  auto& tracer = core::KernelTracer::of_thread();
  tracer.source->graphical = graphical || tracer.settings.graphical;
  tracer.outputs.emplace_back();
  tracer.builder.block([&](ir::Label end) {
    tracer.end = end;
    const Components last = core::as_result(tracer, body(), {});
    tracer.outputs.front().end_with(tracer, last);
  });
}

void give_result(const Components& result, Where where) {
  auto& tracer = core::KernelTracer::of_thread();
  tracer.outputs.front().give(tracer, core::as_result(tracer, result, where), where);
  leave();
}

void leave() {
  auto& tracer = core::KernelTracer::of_thread();
  tracer.builder.break_(tracer.end);
}

void keep(std::string_view name, const Components& output, Where where) {
  auto& tracer = core::KernelTracer::of_thread();
  std::vector<std::string>& names = tracer.source->map_names;
  const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  if (index == names.size()) {
    names.emplace_back(name);
    tracer.outputs.emplace_back();
  }
  tracer.outputs[index + 1].keep(tracer, name, output, where);
}

}  // namespace polykern::detail::trace
