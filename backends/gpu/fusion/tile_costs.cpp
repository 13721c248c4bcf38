#include "backends/gpu/fusion/tile_costs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/gpu/fusion/exchange.hpp"
#include "backends/gpu/schedule/choose/hardware.hpp"
#include "backends/gpu/schedule/passes/interior.hpp"
#include "ir/features.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

// A core, fitted to NVIDIA's Hopper. Others differ by small factors.
constexpr double kBytesACycle = 16;
constexpr double kInstructionsACycle = 115;
constexpr double kCoreInvocations = 2048;
constexpr double kCoreGroups = 32;
constexpr double kFullGroupsInSharedMemory = 2.5;
constexpr double kCyclesToLaunch = 5000;
constexpr double kCyclesToFetch = 1500;
constexpr double kCyclesAtBarrier = 80;
/// A halo's cells mostly come from the cache, where a neighbouring tile has left them.
constexpr double kHaloShare = 0.3;
/// An access that starts anywhere touches one more cache line, most of the time.
constexpr double kStraddled = 0.75;

// In instructions.
constexpr double kMemoryAccess = 3;
constexpr double kJoinStep = 5;
constexpr double kJoinInMemory = 30;
constexpr double kSetUp = 40;
constexpr double kLongestPracticalCode = 4000;
/// A long chain of stencils is cut into groups of two or three depths, and a first call compiles them all.
constexpr double kLongestChainCode = 1900;
constexpr std::size_t kFewestChainStages = 5;
/// Longer code misses the instruction cache, and is slower to compile. This much would double a tile's time.
constexpr double kBurdensomeCode = 20'000;
constexpr double kLongestCode = 40'000;

constexpr double kMostInvocationRegisters = 168;
constexpr double kMostBlockArrayBytes = 1024;

/// Two things that mostly overlap, as far as other groups can run while one waits.
double overlapped(double one, double other, double groups_at_once) {
  return std::max(one, other) + std::min(one, other) / (groups_at_once + 1);
}

/// The different elements that a block reads, of a tensor with this many words a cell.
double words_read(const InputReads& reads, double words, const Schedule& shape) {
  double cells = 1;
  double box = std::max(words, 1.0);
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    if ((reads.axes & axis_bit(axis)) == 0) continue;
    const Bounds offsets = reads.link.offsets[axis];
    cells *= shape.block[axis];
    box *= shape.block[axis] * (1 + static_cast<double>(offsets.high - offsets.low) / shape.run[axis]);
  }
  return reads.link.computed || reads.axes == 0 ? reads.count * cells : std::min(reads.count * cells, box);
}

}  // namespace

TileCosts::TileCosts(const Space& space, const DeviceModel& device) : space_(space), device_(device) {
  if (!device.wide_accesses) width_ = 1;
  for (std::uint32_t axis = 0; axis < 3; ++axis) cells_along_[axis] = typical(space.size(axis));
  std::map<const Kernel*, AccessPatterns> patterns;
  for (std::size_t stage = 0; stage < space.all().end; ++stage) {
    const Kernel& kernel = space.placed(stage);
    const auto [known, fresh] = patterns.try_emplace(&kernel, kernel);
    if (fresh) kernels_[&kernel] = kernel_costs(stage, known->second);
    stages_.push_back(&kernels_.at(&kernel));
    note_stage(stage, known->second);
  }
}

TileCosts::KernelCosts TileCosts::kernel_costs(std::size_t stage, const AccessPatterns& kernel) const {
  KernelCosts costs{cell_costs(kernel, space_.placement(stage))};
  costs.border_length = costs.usual.length;
  costs.local_bytes = static_cast<double>(features_of(kernel.kernel()).local_bytes);
  if (costs.usual.tests_borders && !space_.spanned()) {
    costs.usual = cell_costs(AccessPatterns(Interior(kernel.kernel()).kernel()), space_.placement(stage));
  }
  return costs;
}

void TileCosts::note_stage(std::size_t stage, const AccessPatterns& kernel) {
  const Program& program = space_.program();
  const Bounds row = kernel.kernel().grid[0];
  if (row.high > 1) width_ = row.fixed() ? static_cast<std::uint32_t>(std::gcd(row.low, width_)) : 1;
  for (const Output& output : kernel.kernel().outputs)
    width_ = std::min(width_, 4 / std::gcd(4U, output.components() * (size_of(output.element) > 4 ? 2U : 1U)));
  tests_borders_ = tests_borders_ || stages_[stage]->usual.length < stages_[stage]->border_length;

  std::vector<Exchanged>& exchanged = exchanged_.emplace_back();
  const std::vector<TensorId>& inputs = program.stages[stage].inputs;
  for (const auto& [tensor, link] : space_.links_of(stage, kernel)) {
    const Type type = value_type(program.tensors[tensor].element);
    double words = static_cast<double>(size_of(type)) / 4;
    for (const ScalarId size : std::span(program.tensors[tensor].shape).subspan(space_.axes_of(tensor).size()))
      words *= typical(program.size(size));
    const auto input = static_cast<std::size_t>(std::ranges::find(inputs, tensor) - inputs.begin());
    exchanged.push_back({*space_.uses().producer[tensor], type, words, stages_[stage]->usual.inputs[input], link});
    computed_ = computed_ || link.computed;
  }
}

double TileCosts::typical(Bounds size) const {
  constexpr std::array<std::int64_t, 4> kByVaryingAxes{4096, 1 << 20, 4096, 256};
  std::size_t varying = 0;
  for (std::uint32_t axis = 0; axis < 3; ++axis) varying += space_.size(axis).fixed() ? 0U : 1U;
  return static_cast<double>(std::clamp(kByVaryingAxes.at(varying), size.low, size.high));
}

double TileCosts::bytes_of(TensorId tensor) const {
  const Tensor& declared = space_.program().tensors[tensor];
  auto bytes = static_cast<double>(size_of(declared.element));
  for (const ScalarId size : declared.shape) bytes *= typical(space_.program().size(size));
  return bytes;
}

TileCosts::Demand TileCosts::demand(StageRange range) const {
  Demand demand{.range = range, .needs = space_.needs(range), .halo = space_.halo(range)};
  std::map<TensorId, StageRange> lives;
  std::map<TensorId, InputReads> fetched;
  for (std::size_t stage = range.first; stage < range.end; ++stage) {
    const Stage& given = space_.program().stages[stage];
    for (auto reads = stages_[stage]->usual.inputs.begin(); const TensorId input : given.inputs) {
      const auto [life, fresh] = lives.try_emplace(input, StageRange{stage, stage});
      life->second.end = stage + 1;
      // The stages share what they read alike.
      if (fresh || (fetched.contains(input) && reads->count > fetched[input].count)) fetched[input] = *reads;
      ++reads;
    }
    for (const TensorId output : given.outputs) {
      lives[output] = {stage, stage + 1};
      if (space_.is_stored(output, range)) demand.bytes_written += bytes_of(output);
    }
  }
  for (const auto& [tensor, reads] : fetched) {
    demand.bytes_read += bytes_of(tensor);
    demand.fetched.emplace_back(reads, words_of(tensor));
  }
  for (std::size_t stage = range.first; stage < range.end; ++stage) {
    double words = 0;
    for (const auto& [tensor, life] : lives)
      words += life.first <= stage && stage + 1 < life.end ? std::min(words_of(tensor), 4.0) : 0;
    demand.live_words = std::max(demand.live_words, words);
  }
  return demand;
}

double TileCosts::cycles_apart(StageRange range) const {
  double cycles = 0;
  for (std::size_t stage = range.first; stage < range.end; ++stage) {
    const Demand alone = demand({stage, stage + 1});
    const CellCosts& cell = stages_[stage]->usual;
    const double row = space_.spanned() ? cells_along(*space_.spanned()) : 1;
    double work = cell.work + cell.row_work / row + kMemoryAccess;
    // A stencil's blocks share a few of their reads, and a product's nearly all.
    for (const InputReads& reads : cell.inputs)
      work += reads.count * (cell.unstaged_work > 0 ? 0.25 : 2 + 4.0 / width_);
    double moving = (alone.bytes_read + alone.bytes_written) / kBytesACycle;
    for (const auto& [reads, words] : alone.fetched)
      moving += reads.link.offsets[2] == Bounds{} ? 0 : 2 * kHaloShare * 4 * words * cells() / kBytesACycle;
    cycles += overlapped(moving, cells() * work / kInstructionsACycle, 2) / device_.cores;
    cycles += kCyclesToFetch + kCyclesToLaunch;
  }
  return cycles;
}

void TileCosts::add_memory(Totals& totals, const Demand& demand, const TileChoice& choice) const {
  const Schedule& shape = choice.shape;
  const double width = std::min(shape.run[0], width_);
  // Neighbouring invocations lie a run apart, however little of it one access moves.
  const double lines = shape.run[0] + kStraddled * std::max(1.0, kWarp / shape.threads[0]);
  double accesses = demand.bytes_written / 4 / cells() * volume(shape.block) / width;
  // The memory behind the cache takes each part of a run by itself.
  totals.lines += accesses * lines * (shape.run[0] > width_ ? 2 : 1);
  for (auto [reads, words] : demand.fetched) {
    if (choice.recompute) {
      reads.link.offsets = farther(reads.link.offsets, demand.halo);
      reads.count *= cells_with(demand.halo, shape.block) / volume(shape.block);
    }
    const bool uniform = (reads.axes & kAlongX) == 0;
    const double count = words_read(reads, words, shape) / (uniform || reads.link.computed ? 1 : width);
    accesses += count;
    totals.lines += count * (uniform ? 1 : lines);
  }
  totals.work += accesses * kMemoryAccess;
  totals.length += accesses * kMemoryAccess;
}

void TileCosts::add_stage(Totals& totals, std::size_t stage, double cells, const Schedule& shape) const {
  const CellCosts& cell = stages_[stage]->usual;
  totals.work += cells * (cell.work + cell.unstaged_work + 1);
  totals.length += cells * (stages_[stage]->border_length + 1 + (shape.interior ? cell.length : 0));
  const std::optional<std::uint32_t> axis = space_.placement(stage).row_axis;
  if (!axis) return;
  const double rows = cells / shape.block[*axis];
  const double lanes = shape.threads[*axis];
  const double steps = rows * cell.joined_words * std::log2(lanes);
  totals.work += rows * cell.row_work + steps * kJoinStep;
  totals.lines += steps;
  const double neighbors = *axis == 0 ? std::min<double>(device_.subgroup_size, lanes) : 1;
  if (cell.joined_words == 0 || lanes == neighbors) return;
  totals.barriers += rows;
  totals.work += rows * cell.joined_words * kJoinInMemory;
  totals.join_bytes += 2 * 4 * rows * cell.joined_words * shape.invocations() / neighbors;
}

void TileCosts::add_exchange(Totals& totals, StageRange range, std::size_t stage, const Schedule& shape) const {
  const double cells = volume(shape.block);
  const double runs = cells / volume(shape.run);
  std::map<Type, double> bytes;
  double borrowed = 0;
  for (const auto& [producer, type, words, usual, at_border] : exchanged_[stage]) {
    if (producer < range.first) continue;
    // Of the levels of a butterfly, those that span more than the lanes stay in registers.
    const std::optional<std::uint32_t> axis = usual.link.computed ? space_.spanned() : std::nullopt;
    const double missed = axis ? std::log2(2 * shape.threads[*axis]) / std::log2(2 * shape.tile()[*axis]) : 1;
    const double stores = missed * runs * words * planes_for(usual.link, shape.run);
    const double read = missed * words_read(usual, words, shape);
    const double loads = usual.link.computed ? read : std::min(read, std::max(read - cells * words, stores));
    totals.work += stores + loads;
    totals.lines += stores + loads;
    totals.length += (stores + loads) * (shape.interior ? 2 : 1);
    // Each computed read has an address of its own.
    borrowed += at_border.computed ? (axis ? 4 : 2) * cells * words : std::min(loads / 2, cells * words);
    bytes[type] += 4 * runs * words * planes_for(at_border, shape.run) * shape.invocations();
  }
  totals.barriers += bytes.empty() ? 0 : 2;
  totals.registers = std::max(totals.registers, borrowed);
  for (const auto& [type, needed] : bytes) totals.buffer_bytes[type] = std::max(totals.buffer_bytes[type], needed);
}

std::optional<TileEstimate> TileCosts::estimate(const Demand& demand, const TileChoice& choice) const {
  const auto& [shape, recomputes] = choice;
  if (!Padding::of(choice, demand.halo) || shape.invocations() > device_.invocations) return std::nullopt;
  if (recomputes && (computed_ || space_.spanned() || shape.run != shape.block)) return std::nullopt;
  Totals totals{.work = kSetUp};
  add_memory(totals, demand, choice);
  for (std::size_t stage = demand.range.first; stage < demand.range.end; ++stage) {
    const double cells = cells_with(recomputes ? demand.needs[stage] : Reach{}, shape.block);
    if (cells > 1 && cells * stages_[stage]->local_bytes > kMostBlockArrayBytes) return std::nullopt;
    add_stage(totals, stage, cells, shape);
    if (!recomputes) add_exchange(totals, demand.range, stage, shape);
  }
  double shared_bytes = totals.join_bytes;
  for (const auto& entry : totals.buffer_bytes) shared_bytes += entry.second;
  if (shared_bytes > device_.shared_bytes || totals.length > kLongestCode) return std::nullopt;

  const double held = std::max(demand.live_words, 1.0) * cells_with(recomputes ? demand.halo : Reach{}, shape.block);
  const double registers = 24 + held + totals.registers;
  const double most_at_once = std::floor(
      std::min({kCoreGroups, std::min(kCoreInvocations, kCoreRegisters / registers) / shape.invocations(),
                shared_bytes > 0 ? kFullGroupsInSharedMemory * device_.shared_bytes / shared_bytes : kCoreGroups}));
  const bool is_chain = !space_.spanned() && demand.range.end - demand.range.first >= kFewestChainStages;
  return TileEstimate{.cycles = cycles_of(totals, demand, choice, std::max(most_at_once, 1.0)),
                      .is_practical = registers <= kMostInvocationRegisters && most_at_once > 0 &&
                                      totals.length <= (is_chain ? kLongestChainCode : kLongestPracticalCode)};
}

double TileCosts::cycles_of(const Totals& totals, const Demand& demand, const TileChoice& choice,
                            double most_at_once) const {
  const Schedule& shape = choice.shape;
  const Extent inner = Padding::of(choice, demand.halo)->inner;
  double groups = 1;
  for (std::uint32_t axis = 0; axis < 3; ++axis) groups *= std::ceil(cells_along(axis) / inner[axis]);
  const double groups_a_core = std::ceil(groups / device_.cores);
  const double at_once = std::min(groups_a_core, most_at_once);

  double bytes = demand.bytes_written;
  for (const auto& [reads, words] : demand.fetched) {
    const double repeated =
        cells_with(farther(reads.link.offsets, choice.recompute ? demand.halo : Reach{}), shape.tile()) / volume(inner);
    bytes += 4 * words * cells() * (1 + kHaloShare * (repeated - 1));
  }
  // Memory moves whole sectors, and likes long rows.
  const double segment = shape.threads[0] * shape.run[0];
  const double waste = segment < cells_along(0) ? 1 + (width_ == 4 ? 4 : 12) / segment : 1;
  const double moving = bytes * waste / groups / kBytesACycle;
  const double subgroups = std::ceil(shape.invocations() / kWarp);
  const double computing = subgroups * overlapped(totals.work * kWarp / kInstructionsACycle, totals.lines, 0.8);
  const double waiting = (kCyclesToFetch + totals.barriers * kCyclesAtBarrier + totals.work) / at_once;
  const double group = overlapped(overlapped(moving, computing, at_once), waiting, 2);
  return kCyclesToLaunch + groups_a_core * group * (1 + totals.length / kBurdensomeCode);
}

}  // namespace polykern::gpu
