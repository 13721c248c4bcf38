#include "backends/gpu/fusion/tile_costs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/gpu/fusion/exchange.hpp"
#include "backends/gpu/schedule/choose/profile.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/features.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

// A core, fitted to NVIDIA's Hopper. Others differ by small factors.
constexpr double kBytesACycle = 16;
constexpr double kInstructionsACycle = 110;
constexpr double kCoreRegisters = 65536;
constexpr double kCoreInvocations = 2048;
constexpr double kCoreGroups = 32;
constexpr double kFullGroupsInSharedMemory = 4.5;
constexpr double kCyclesToLaunch = 5000;
constexpr double kCyclesToFetch = 1500;
constexpr double kCyclesAtBarrier = 80;
/// A halo's cells mostly come from the cache, where a neighbouring tile has left them.
constexpr double kHaloShare = 0.3;

// In instructions.
constexpr double kSharedAccess = 2.5;
constexpr double kMemoryAccess = 4;
constexpr double kScatteredAccess = 16;
constexpr double kSetUp = 40;
constexpr double kLongestPracticalCode = 4000;
constexpr double kLongestCode = 40'000;

constexpr double kMostInvocationRegisters = 168;
constexpr double kMostBlockArrayBytes = 1024;

class CellCounter {
 public:
  CellCounter(const AccessPatterns& kernel, const Placement& placement)
      : kernel_(kernel), placement_(placement), ranges_(kernel.kernel()) {}

  CellCosts run() && {
    costs_.local_bytes = static_cast<double>(features_of(kernel_.kernel()).local_bytes);
    costs_.reads.resize(kernel_.kernel().inputs.size());
    count(kernel_.kernel().body, 1, !placement_.row_axis);
    return std::move(costs_);
  }

 private:
  void count(const Region& region, double runs, bool in_each_cell) {
    double& work = in_each_cell ? costs_.work : costs_.row_work;
    for (const Instruction& instruction : region) {
      const double cost = is_free(instruction) ? 0 : cost_of(instruction);
      work += runs * cost;
      costs_.length += in_each_cell ? cost : 0;
      if (instruction.op == Op::read) count_read(instruction, runs, in_each_cell);
      if (is_row_loop(kernel_, placement_, instruction)) {
        costs_.joined_words += static_cast<double>(carried_slots(kernel_.kernel(), instruction).size());
        count(instruction.regions[0], 1, true);
        continue;
      }
      const double iterations = is_loop(instruction) ? iteration_bound(instruction, ranges_) : 1;
      for (const Region& nested : instruction.regions) count(nested, runs * iterations, in_each_cell);
    }
  }

  void count_read(const Instruction& read, double runs, bool in_each_cell) {
    const Stride stride = kernel_.along_axis(read, 0);
    const bool scattered = stride.kind == Stride::Kind::strided && !stride.dense();
    if (!in_each_cell) {
      costs_.row_work += runs * kSharedAccess;
      return;
    }
    costs_.reads[read.input()] += runs;
    costs_.length += 0.5;
    if (scattered || runs > 1) costs_.unstaged_work += runs * (scattered ? kScatteredAccess : kMemoryAccess);
  }

  /// Reads are counted by themselves, and constant offsets become parts of their addresses.
  [[nodiscard]] bool is_free(const Instruction& instruction) const {
    if (instruction.op == Op::read || instruction.op == Op::emit) return true;
    return instruction.result.type == Type::i32 && displacement_of(kernel_, instruction.result).has_value();
  }

  const AccessPatterns& kernel_;
  const Placement& placement_;
  Ranges ranges_;
  CellCosts costs_;
};

/// Two things that mostly overlap, as far as other groups can run while one waits.
double overlapped(double one, double other, double groups_at_once) {
  return std::max(one, other) + std::min(one, other) / (groups_at_once + 1);
}

}  // namespace

TileCosts::TileCosts(const Space& space, const DeviceModel& device) : space_(space), device_(device) {
  if (!device.wide_accesses) width_ = 1;
  std::map<const Kernel*, AccessPatterns> patterns;
  for (std::size_t stage = 0; stage < space.all().end; ++stage) {
    const Kernel& kernel = space.placed(stage);
    const auto [known, fresh] = patterns.try_emplace(&kernel, kernel);
    if (fresh) kernels_[&kernel] = CellCounter(known->second, space.placement(stage)).run();
    stages_.push_back(&kernels_.at(&kernel));
    note_stage(stage, known->second);
  }
}

void TileCosts::note_stage(std::size_t stage, const AccessPatterns& kernel) {
  const Program& program = space_.program();
  const Bounds row = kernel.kernel().grid[0];
  if (row.high > 1) width_ = row.fixed() ? static_cast<std::uint32_t>(std::gcd(row.low, width_)) : 1;
  for (const Output& output : kernel.kernel().outputs)
    width_ = std::min(width_, 4 / std::gcd(4U, output.components() * (size_of(output.element) > 4 ? 2U : 1U)));

  std::vector<Exchanged>& exchanged = exchanged_.emplace_back();
  for (const auto& [tensor, link] : space_.links_of(stage, kernel)) {
    const Type type = value_type(program.tensors[tensor].element);
    Exchanged& entry = exchanged.emplace_back(
        Exchanged{*space_.uses().producer[tensor], type, static_cast<double>(size_of(type)) / 4, 0, link});
    for (const ScalarId size : std::span(program.tensors[tensor].shape).subspan(space_.axes_of(tensor).size()))
      entry.words *= typical(program.size(size));
    for (auto reads = stages_[stage]->reads.begin(); const TensorId input : program.stages[stage].inputs)
      entry.reads += *reads++ * (input == tensor ? 1 : 0);
    computed_ = computed_ || link.computed;
  }
}

double TileCosts::typical(Bounds size) const {
  constexpr std::array<std::int64_t, 4> kByAxes{1, 1 << 22, 4096, 256};
  std::size_t axes = 0;
  for (std::uint32_t axis = 0; axis < 3; ++axis) axes += space_.size(axis).fixed() ? 0U : 1U;
  return static_cast<double>(std::clamp(kByAxes.at(axes), size.low, size.high));
}

double TileCosts::bytes_of(TensorId tensor) const {
  const Tensor& declared = space_.program().tensors[tensor];
  auto bytes = static_cast<double>(size_of(declared.element));
  for (const ScalarId size : declared.shape) bytes *= typical(space_.program().size(size));
  return bytes;
}

TileCosts::Demand TileCosts::demand(StageRange range) const {
  Demand demand{.range = range, .halo = space_.halo(range)};
  std::map<TensorId, StageRange> lives;
  for (std::size_t stage = range.first; stage < range.end; ++stage) {
    const Stage& given = space_.program().stages[stage];
    for (const TensorId input : given.inputs) {
      const auto [life, fresh] = lives.try_emplace(input, StageRange{stage, stage});
      life->second.end = stage + 1;
      if (fresh) demand.bytes_read += bytes_of(input);
    }
    for (const TensorId output : given.outputs) {
      lives[output] = {stage, stage + 1};
      if (space_.is_stored(output, range)) demand.bytes_written += bytes_of(output);
    }
  }
  const double bytes_a_word = 4 * cells();
  demand.streams = (demand.bytes_read + demand.bytes_written) / bytes_a_word;
  for (std::size_t stage = range.first; stage < range.end; ++stage) {
    double words = 0;
    for (const auto& [tensor, life] : lives)
      words += life.first <= stage && stage + 1 < life.end ? std::min(bytes_of(tensor) / bytes_a_word, 4.0) : 0;
    demand.live_words = std::max(demand.live_words, words);
  }
  return demand;
}

double TileCosts::cycles_apart(StageRange range) const {
  double cycles = 0;
  for (std::size_t stage = range.first; stage < range.end; ++stage) {
    const Demand alone = demand({stage, stage + 1});
    const CellCosts& cell = *stages_[stage];
    const double reads = std::accumulate(cell.reads.begin(), cell.reads.end(), 0.0);
    const double row = space_.spanned() ? cells_along(*space_.spanned()) : 1;
    const double work = cells() * (cell.work + reads / 2 + cell.row_work / row + kMemoryAccess);
    const double moving = (alone.bytes_read + alone.bytes_written) / kBytesACycle;
    cycles += overlapped(moving, work / kInstructionsACycle, 4) / device_.cores + kCyclesToFetch + kCyclesToLaunch;
  }
  return cycles;
}

void TileCosts::add_stage(Totals& totals, std::size_t stage, const Schedule& shape) const {
  const CellCosts& cell = *stages_[stage];
  const double cells = volume(shape.block);
  totals.work += cells * (cell.work + cell.unstaged_work);
  totals.length += cells * (cell.length + 1);
  const std::optional<std::uint32_t> axis = space_.placement(stage).row_axis;
  if (!axis) return;
  const double rows = cells / shape.block[*axis];
  const double lanes = shape.threads[*axis];
  totals.work += rows * (cell.row_work + cell.joined_words * std::log2(lanes) * (kSharedAccess + 2));
  const double neighbors = *axis == 0 ? std::min<double>(device_.subgroup_size, lanes) : 1;
  if (cell.joined_words == 0 || lanes == neighbors) return;
  totals.barriers += rows;
  totals.join_bytes += 2 * 4 * rows * cell.joined_words * shape.invocations() / neighbors;
}

void TileCosts::add_exchange(Totals& totals, StageRange range, std::size_t stage, const Schedule& shape) const {
  const double cells = volume(shape.block);
  const double runs = cells / volume(shape.run);
  std::map<Type, double> bytes;
  double borrowed = 0;
  for (const auto& [producer, type, words, reads, link] : exchanged_[stage]) {
    if (producer < range.first) continue;
    double around = runs * words;
    for (std::size_t axis = 0; axis < 3; ++axis)
      around *= static_cast<double>(shape.run[axis] + link.offsets[axis].high - link.offsets[axis].low);
    const double stores = runs * words * planes_for(link, shape.run);
    const double loads = link.computed ? reads * cells : std::min(reads * cells, around - cells * words);
    totals.work += (stores + loads) * kSharedAccess;
    totals.length += stores + loads;
    borrowed += link.computed ? 0 : loads;
    bytes[type] += 4 * stores * shape.invocations();
  }
  totals.barriers += bytes.empty() ? 0 : 1;
  totals.registers = std::max(totals.registers, borrowed / 2);
  for (const auto& [type, needed] : bytes) totals.buffer_bytes[type] = std::max(totals.buffer_bytes[type], needed);
}

std::optional<TileEstimate> TileCosts::estimate(const Demand& demand, const Schedule& shape) const {
  const std::optional<Padding> padding = Padding::of(shape, demand.halo);
  if (!padding || shape.invocations() > device_.invocations) return std::nullopt;
  const double cells = volume(shape.block);
  const double invocations = shape.invocations();
  // A run that is longer than a wide access makes each access touch more cache lines.
  const double run = shape.run[0];
  const double accesses = demand.streams * cells * (run > width_ ? run / width_ : 1 / run);
  Totals totals{.work = kSetUp + accesses * kMemoryAccess};
  for (std::size_t stage = demand.range.first; stage < demand.range.end; ++stage) {
    if (cells > 1 && cells * stages_[stage]->local_bytes > kMostBlockArrayBytes) return std::nullopt;
    add_stage(totals, stage, shape);
    add_exchange(totals, demand.range, stage, shape);
  }
  double buffer = 0;
  for (const auto& entry : totals.buffer_bytes) buffer += entry.second;
  if (buffer + totals.join_bytes > device_.shared_bytes || totals.length > kLongestCode) return std::nullopt;
  const bool two_buffers = totals.barriers > 1 && 2 * buffer + totals.join_bytes <= device_.shared_bytes;
  const double shared_bytes = (two_buffers ? 2 : 1) * buffer + totals.join_bytes;
  const double barriers = two_buffers || buffer == 0 ? totals.barriers : 2 * totals.barriers - 1;
  const double registers = 24 + std::max(demand.live_words, 1.0) * cells + totals.registers;

  double groups = 1;
  for (std::uint32_t axis = 0; axis < 3; ++axis) groups *= std::ceil(cells_along(axis) / padding->inner[axis]);
  const double groups_a_core = std::ceil(groups / device_.cores);
  const double at_once = std::max(
      1.0, std::floor(std::min({groups_a_core, kCoreGroups, kCoreInvocations / invocations,
                                kCoreRegisters / registers / invocations,
                                kFullGroupsInSharedMemory * device_.shared_bytes / std::max(shared_bytes, 1.0)})));

  const double repeated = 1 + kHaloShare * (static_cast<double>(volume(shape.tile())) / volume(padding->inner) - 1);
  // Memory moves whole sectors, and likes long rows.
  const double segment = shape.threads[0] * run;
  const double waste = (segment < cells_along(0) ? 1 + 4 / segment : 1) * (run > width_ ? 1 + run / width_ / 10 : 1);
  const double moving = (demand.bytes_read * repeated + demand.bytes_written) * waste / groups / kBytesACycle;
  const double computing = totals.work * std::ceil(invocations / 32) * 32 / kInstructionsACycle;
  const double waiting = kCyclesToFetch + barriers * kCyclesAtBarrier + totals.work;
  return TileEstimate{
      .cycles =
          kCyclesToLaunch + groups_a_core * overlapped(overlapped(moving, computing, at_once), waiting / at_once, 2),
      .two_buffers = two_buffers,
      .is_practical = registers <= kMostInvocationRegisters && registers * invocations <= kCoreRegisters &&
                      totals.length * (shape.interior ? 2 : 1) <= kLongestPracticalCode};
}

}  // namespace polykern::gpu
