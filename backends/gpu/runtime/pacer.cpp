#include "backends/gpu/runtime/pacer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace polykern::gpu {
namespace {

/// These are far below the arithmetic of a discrete GPU's core, and of the whole of a small Mali or VideoCore, to allow
/// for invocations that wait for memory.
constexpr double kCoreInstructionsASecond = 2e9;
constexpr double kSmallGpuInstructionsASecond = 2.5e8;
/// A core holds up to four times as many, but these keep its arithmetic busy.
constexpr double kInvocationsOfABusyCore = 512;
constexpr std::size_t kMostTimings = 256;
constexpr double kLongLaunchSeconds = 2e-3;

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

/// From one timed piece to the next, where `room` is how many times as long the next may take. Later cells may cost
/// more, so the growth slows down as the pieces near their limit.
double growth_for(double room) { return std::min(room, std::clamp(std::sqrt(room), 4.0, 16.0)); }

}  // namespace

Workload Workload::of(const ir::Kernel& kernel, double instructions) {
  Workload workload{.instructions = instructions};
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

// A desktop allows about two seconds. Linux's drivers for Mali, Adreno and VideoCore allow 500 ms.
std::uint64_t default_submission_ms(polykern_device_kind kind) {
  if (kind == POLYKERN_SOFTWARE_GPU) return kUnwatchedMs;
  return kind == POLYKERN_DISCRETE_GPU ? 200 : 50;
}

Pace Pace::of(polykern_device_kind kind, std::uint64_t cores, std::uint64_t submission_ms) {
  if (submission_ms >= kUnwatchedMs) return {};
  const double seconds = static_cast<double>(submission_ms) / 1000;
  if (kind != POLYKERN_DISCRETE_GPU && kind != POLYKERN_SOFTWARE_GPU)
    return {.seconds = seconds, .sure_instructions = kSmallGpuInstructionsASecond * seconds};
  return {.seconds = seconds,
          .sure_instructions = kCoreInstructionsASecond * static_cast<double>(cores) * seconds,
          .fewest_invocations = kInvocationsOfABusyCore * static_cast<double>(cores),
          // Any of them may be slow, but rarely many in a row.
          .untimed_submission = 64};
}

void Pacer::run(const Job& job, Submitter& device, const Start& start) {
  if (pace_.seconds == 0) return start(0, job.units);
  const double instructions = static_cast<double>(job.units) * job.invocations * job.workload.instructions;
  const std::uint64_t fewest = whole_units(std::ceil(pace_.fewest_invocations / job.invocations), 1, job.units);
  if (const bool short_enough = !pace_.may_cut(instructions); short_enough || fewest == job.units) {
    const double share = short_enough ? instructions / pace_.sure_instructions : 1 / pace_.untimed_submission;
    make_room(share * pace_.seconds, device);
    return start(0, job.units);
  }

  const std::uint64_t key = job.workload.magnitudes(job.launch);
  const auto known = job.timings.find(key);
  if (known == job.timings.end()) {
    if (job.timings.size() == kMostTimings) job.timings.clear();
    job.timings.emplace(key, run_timed(job, fewest, device, start));
    recorded_ = 0;
    return;
  }
  const double seconds = known->second.invocation * job.invocations;
  if (seconds * static_cast<double>(job.units) >= kLongLaunchSeconds) device.hurry();
  const std::uint64_t piece = whole_units(known->second.piece / seconds, fewest, job.units);
  for (std::uint64_t begin = 0; begin < job.units; begin += piece) {
    const std::uint64_t end = std::min(begin + piece, job.units);
    make_room(seconds * static_cast<double>(end - begin), device);
    start(begin, end);
  }
}

void Pacer::make_room(double seconds, Submitter& device) {
  if (recorded_.fetch_add(seconds) + seconds <= pace_.seconds) return;
  recorded_ = seconds;
  device.submit();
}

Timing Pacer::run_timed(const Job& job, std::uint64_t fewest, Submitter& device, const Start& start) const {
  const auto timed = [&](std::uint64_t begin, std::uint64_t end) {
    const std::chrono::duration<double> before = device.now();
    start(begin, end);
    device.finish();
    return (device.now() - before).count();
  };
  device.finish();
  const double sure_units = pace_.sure_instructions / (job.invocations * job.workload.instructions);
  const std::uint64_t first = whole_units(sure_units / 4, fewest, job.units - 1);
  double seconds = timed(0, first);
  double quickest = seconds;
  // If even the quickest piece is long, its cells are slow and perhaps too few to fill the device. More of them then
  // take no longer, which shows only if a piece may grow. It stays well within the watchdog's time.
  const auto allowed = [&] { return std::clamp(2 * quickest, pace_.seconds, 4 * pace_.seconds); };
  // The first piece does not count, since a driver may compile the shader then.
  double total = 0;
  for (std::uint64_t begin = first, piece = first; begin < job.units; begin += piece) {
    const double wanted = static_cast<double>(piece) * growth_for(allowed() / seconds);
    piece = whole_units(std::round(wanted), fewest, job.units - begin);
    total += seconds = timed(begin, begin + piece);
    quickest = std::min(quickest, seconds);
  }
  return {.invocation = total / (static_cast<double>(job.units - first) * job.invocations), .piece = allowed()};
}

}  // namespace polykern::gpu
