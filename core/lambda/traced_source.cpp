#include "core/lambda/traced_source.hpp"

#include <fmt/format.h>
#include <polykern/error.hpp>

#include <algorithm>

#include "core/kernel/definition.hpp"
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

/// `else_` is traced as a second branch on the same condition.
void join_branches(ir::Region& region) {
  for (ir::Instruction& instruction : std::exchange(region, {})) {
    for (ir::Region& nested : instruction.regions) join_branches(nested);
    if (instruction.op == ir::Op::if_ && instruction.regions[0].empty() && !region.empty() &&
        region.back().op == ir::Op::if_ && region.back().operands == instruction.operands &&
        region.back().regions[1].empty()) {
      region.back().regions[1] = std::move(instruction.regions[1]);
    } else {
      region.push_back(std::move(instruction));
    }
  }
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
  if (settings.graphical && !source->graphical) throw InvalidError("a graphical kernel in C++ returns a Color");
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
  join_branches(kernel.body);
  kernel = resolve_types(kernel, has_doubles);
  source->keeps_wholes_in_f64 = !has_doubles && ir::features_of(kernel).f64;
  try {
    ir::verify(kernel);
    ir::require_within_limits(kernel);
  } catch (const ir::InvalidKernel& error) {
    throw InvalidError(fmt::format("the traced kernel is beyond polykern's limits: {}", error.what()));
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

void kernel(bool graphical, const std::function<Components()>& body) {
  auto& tracer = core::KernelTracer::of_thread();
  tracer.source->graphical = graphical;
  tracer.outputs.emplace_back();
  tracer.builder.block([&](ir::Label end) {
    tracer.end = end;
    const Components last = body();
    tracer.outputs.front().end_with(tracer, last);
  });
}

void give_result(const Components& result, Where where) {
  auto& tracer = core::KernelTracer::of_thread();
  tracer.outputs.front().give(tracer, result, where);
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
