#include "backends/gpu/runtime/pacer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/analysis/cost.hpp"

namespace polykern::gpu {
namespace {

/// Far below any GPU's arithmetic, to allow for cells that wait for memory or call `Math`.
constexpr double kCoreInstructionsASecond = 1e9;
constexpr double kInvocationsOfACore = 2048;
/// From one timed piece to the next, since later cells may cost more.
constexpr double kGrowth = 4;
constexpr std::size_t kMostTimings = 256;

std::uint64_t magnitude_of(ir::Constant number) {
  // A u32 is most often a word of a random key, which changes from call to call and steers no loop.
  const double size = std::abs(number.type == ir::Type::u32 ? std::min(number.real(), 0x1p24) : number.real());
  return static_cast<std::uint64_t>(std::ilogb(size));
}

/// At least `fewest`, and at most `most`.
std::uint64_t whole_units(double wanted, std::uint64_t fewest, std::uint64_t most) {
  return wanted < static_cast<double>(most) ? std::min(std::max(static_cast<std::uint64_t>(wanted), fewest), most)
                                            : most;
}

}  // namespace

Workload Workload::of(const ir::Kernel& kernel) {
  Workload workload{.instructions = ir::most_instructions(kernel)};
  for (const ir::Input& input : kernel.inputs) workload.ranks.push_back(static_cast<std::uint32_t>(input.shape.size()));
  for (const ir::Scalar& scalar : kernel.scalars) workload.scalars.push_back(scalar.type);
  return workload;
}

std::uint64_t Workload::magnitudes(const backend::Launch& launch) const {
  std::uint64_t key = 0;
  const auto add = [&](ir::Constant number) {
    key = (std::rotl(key, 23) ^ magnitude_of(number)) * 0x9E3779B97F4A7C15U;
  };
  for (const std::int32_t size : launch.grid()) add(ir::Constant::of_integer(ir::Type::i64, size));
  for (std::size_t input = 0; input < ranks.size(); ++input) {
    for (std::uint32_t axis = 0; axis < ranks[input]; ++axis) {
      add(ir::Constant::of_integer(ir::Type::i64, launch.shape(input)[axis]));
    }
  }
  for (std::size_t index = 0; index < scalars.size(); ++index) add({scalars[index], launch.scalar(index)});
  return key;
}

double sure_instructions(std::uint64_t cores, std::uint64_t milliseconds) {
  return kCoreInstructionsASecond * static_cast<double>(cores) * static_cast<double>(milliseconds) / 1000;
}

Pacer::Pacer(std::uint64_t cores, std::uint64_t submission_ms)
    : limit_(submission_ms < kUnwatchedMs ? static_cast<double>(submission_ms) / 1000 : 0),
      sure_instructions_(sure_instructions(cores, submission_ms)),
      wave_(kInvocationsOfACore * static_cast<double>(cores)) {}

void Pacer::run(const Job& job, Submitter& device, const Start& start) {
  if (limit_ == 0) return start(0, job.units);
  const double instructions = job.cells * job.workload.instructions;
  const std::uint64_t fewest = whole_units(std::ceil(wave_ / job.invocations), 1, job.units);
  if (instructions <= sure_instructions_ || fewest == job.units) {
    // A launch of one wave can be neither cut nor judged. Any of them may be slow, but rarely many in a row.
    make_room(limit_ * (instructions <= sure_instructions_ ? instructions / sure_instructions_ : 1.0 / 64), device);
    return start(0, job.units);
  }

  const double cells_a_unit = job.cells / static_cast<double>(job.units);
  const std::uint64_t key = job.workload.magnitudes(job.launch);
  const auto known = job.timings.find(key);
  if (known == job.timings.end()) {
    if (job.timings.size() == kMostTimings) job.timings.clear();
    const double seconds = run_timed(job, fewest, device, start);
    job.timings[key] = seconds / cells_a_unit;
    recorded_ = 0;
    return;
  }
  const double seconds = known->second * cells_a_unit;
  const std::uint64_t piece = whole_units(limit_ / seconds, fewest, job.units);
  for (std::uint64_t begin = 0; begin < job.units; begin += piece) {
    const std::uint64_t end = std::min(begin + piece, job.units);
    make_room(seconds * static_cast<double>(end - begin), device);
    start(begin, end);
  }
}

void Pacer::make_room(double seconds, Submitter& device) {
  if (recorded_.fetch_add(seconds) + seconds <= limit_) return;
  recorded_ = seconds;
  device.submit();
}

double Pacer::run_timed(const Job& job, std::uint64_t fewest, Submitter& device, const Start& start) const {
  const auto timed = [&](std::uint64_t begin, std::uint64_t end) {
    const std::chrono::duration<double> before = device.now();
    start(begin, end);
    device.finish();
    return (device.now() - before).count();
  };
  device.finish();
  std::uint64_t piece = fewest;
  double seconds = timed(0, piece);
  // The first piece does not count, since a driver may compile the shader then.
  double total = 0;
  for (std::uint64_t begin = fewest; begin < job.units; begin += piece) {
    piece = whole_units(static_cast<double>(piece) * std::min(kGrowth, limit_ / seconds), fewest, job.units - begin);
    total += seconds = timed(begin, begin + piece);
  }
  return total / static_cast<double>(job.units - fewest);
}

}  // namespace polykern::gpu
