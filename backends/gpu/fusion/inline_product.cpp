#include "backends/gpu/fusion/inline_product.hpp"

#include <algorithm>
#include <bit>

#include "backends/gpu/schedule/choose/profile.hpp"
#include "ir/analysis/access_patterns.hpp"
#include "ir/analysis/footprints.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/features.hpp"
#include "ir/fusion/compose.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/simplify/passes.hpp"
#include "ir/transform/simplify/unroll.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// Of all the cells of a block.
constexpr double kMostHeldWords = 128;
/// A block of fewer cells would wait for the operand that they share.
constexpr std::uint32_t kFewestSharingCells = 2;
constexpr UnrollLimits kProductLoop{.iterations = 64, .instructions = 1000};
/// The invocations that keep a core's arithmetic busy.
constexpr double kBusyInvocations = 256;

/// Whether the second stage has a loop that reads each cell of the first once, and that has a loop too.
bool reduces_a_product(const Program& program) {
  if (program.stages.size() != 2) return false;
  const Stage& producer = program.stages[0];
  const Stage& consumer = program.stages[1];
  const auto is_plain = [](const Stage& stage) {
    return stage.kind == StageKind::cells && has_loops(stage.kernel->body) && stage.kernel->native_source.empty() &&
           features_of(*stage.kernel).local_bytes == 0;
  };
  const auto is_stored = [&](TensorId tensor) { return std::ranges::count(program.outputs, tensor) > 0; };
  if (!is_plain(producer) || !is_plain(consumer) || std::ranges::any_of(producer.outputs, is_stored) ||
      grid_rank(program, consumer) >= grid_rank(program, producer) ||
      consumer.kernel->relaxed != producer.kernel->relaxed) {
    return false;
  }
  std::size_t reads = 0;
  for (const Instruction* read : reads_in(consumer.kernel->body))
    reads += static_cast<std::size_t>(std::ranges::count(producer.outputs, consumer.inputs[read->input()]));
  return reads == producer.outputs.size();
}

/// A composed stage has only the scalars that it needs, and a launch gives all the program's.
Kernel with_scalars_of(const Program& program, const Stage& composed) {
  Kernel kernel = *composed.kernel;
  kernel.scalars = program.scalars;
  walk(kernel.body, [&](Instruction& instruction) {
    if (instruction.names(Names::scalar)) instruction.set_scalar(composed.scalars[instruction.scalar()]);
  });
  return kernel;
}

/// The words that a cell reads beforehand. Nothing, unless one loop is left, whose reads a row of cells shares.
std::optional<double> held_words(const Kernel& kernel) {
  const Dependence dependence(kernel);
  double words = 0;
  std::size_t loops = 0;
  bool shared = true;
  walk(kernel.body, [&](const Instruction& instruction) {
    loops += is_loop(instruction) ? 1U : 0U;
    if (instruction.op != Op::read || (dependence.axes(instruction.result) & kAlongX) == 0) return;
    words += static_cast<double>(size_of(instruction.result.type)) / 4;
    shared = shared && dependence.parent(instruction) == nullptr;
  });
  return shared && loops <= 1 ? std::optional(words) : std::nullopt;
}

}  // namespace

std::optional<InlinedProduct> inline_product(const Program& program, const DeviceModel& device) {
  if (!reduces_a_product(program)) return std::nullopt;
  const Kernel composed = with_scalars_of(program, compose(program));
  InlinedProduct inlined{use_ranges(hoist(promote_slots(unroll_within(composed, kProductLoop))))};
  const std::optional<double> words = held_words(inlined.kernel);
  if (!words || *words * kFewestSharingCells > kMostHeldWords) return std::nullopt;

  const KernelProfile profile = profile_of(inlined.kernel);
  Schedule& schedule = inlined.schedule = {.threads = {128, 1, 1}};
  schedule.block[0] = std::bit_floor(static_cast<std::uint32_t>(std::min(kMostHeldWords / std::max(*words, 1.0), 4.0)));
  const auto is_idle = [&] { return profile.cells() / schedule.block[0] < kBusyInvocations * device.cores; };
  while (is_idle() && schedule.block[0] > kFewestSharingCells) schedule.block[0] /= 2;
  if (program.shuffle != 0) {
    schedule = {.threads = {2U << program.shuffle % 3, 1, 1}, .block = {2, 1, 1}};
  } else if (is_idle() || profile.grid[0] < schedule.tile()[0] || profile.diverges) {
    return std::nullopt;
  }
  schedule.threads[0] = std::min(schedule.threads[0], std::bit_floor(device.invocations));
  return inlined;
}

}  // namespace polykern::gpu
