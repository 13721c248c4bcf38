// A backend that schedules each kernel as its option says, and hands the launches to the interpreter, which refuses
// whatever a device would leave undefined.
#include <deque>
#include <utility>

#include "backends/common/backend.hpp"
#include "backends/gpu/fusion/fusion.hpp"
#include "ir/features.hpp"
#include "ir/interpret.hpp"

namespace polykern::backend {
namespace {

constexpr gpu::DeviceModel kModel{.subgroup_size = 4};
constexpr gpu::Arithmetic kArithmetic{ir::Fma::fused, ir::Division::exact, true};

struct Memory final : Buffer {
  Memory(ir::Element element, std::uint64_t count) : bytes(count * size_of(element), '?') {}

  void upload(const void* data) override { bytes.assign(static_cast<const char*>(data), bytes.size()); }
  void download(void* data) override { bytes.copy(static_cast<char*>(data), bytes.size()); }
  void* host_address() override { return bytes.data(); }

  std::string bytes;
};

class Scheduled final : public Program {
 public:
  explicit Scheduled(gpu::LaunchSequence plan) : plan_(std::move(plan)) {}

  polykern_ticket launch(const Launch& launch) override {
    const ir::Kernel& first = plan_.launches.front();
    ir::HostArguments arguments;
    for (std::size_t input = 0; input < first.inputs.size(); ++input) {
      const std::int64_t* shape = launch.shape(input);
      arguments.inputs.push_back(
          {launch.input(input).host_address(), {shape, shape + first.inputs[input].shape.size()}});
    }
    while (arguments.scalars.size() < first.scalars.size())
      arguments.scalars.push_back(launch.scalar(arguments.scalars.size()));
    std::deque<Memory> scratch;
    for (const ir::Kernel& step : plan_.launches) run(step, launch, arguments, scratch);
    return {};
  }

 private:
  void run(const ir::Kernel& step, const Launch& launch, ir::HostArguments& arguments, std::deque<Memory>& scratch) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      arguments.grid[axis] =
          step.grid[axis].fixed() ? static_cast<std::int32_t>(step.grid[axis].low) : launch.grid()[axis];
    }
    const auto [x, y, z] = arguments.grid;
    std::vector<void*> outputs;
    for (const ir::Output& output : step.outputs) {
      if (&step == &plan_.launches.back()) {
        auto& memory = dynamic_cast<Memory&>(launch.output(outputs.size()));
        arguments.output_cells.push_back(memory.bytes.size() / size_of(output.element) / output.components());
        outputs.push_back(memory.host_address());
      } else {
        outputs.push_back(
            scratch.emplace_back(output.element, static_cast<std::uint64_t>(std::int64_t{x} * y * z)).host_address());
        // A later step may know the same cells by a grid of another shape.
        std::vector<std::int64_t> shape{z, y, x};
        const std::vector<ir::Bounds>& known = plan_.launches.back().inputs[arguments.inputs.size()].shape;
        if (known.size() == shape.size() && std::ranges::all_of(known, &ir::Bounds::fixed))
          std::ranges::transform(known, shape.begin(), &ir::Bounds::low);
        arguments.inputs.push_back({outputs.back(), shape});
      }
    }
    try {
      interpret(step, arguments, outputs);
    } catch (const ir::CellFailure& failure) {
      throw error_for(failure.failure);
    }
  }

  gpu::LaunchSequence plan_;
};

class Scheduling final : public Device {
 public:
  Scheduling(const gpu::Schedule& schedule, bool narrow) : schedule_(schedule), narrow_(narrow) {}

  Properties capabilities() override { return {{"schedule", to_text(schedule_)}, {"f64", narrow_ ? "0" : "1"}}; }
  std::unique_ptr<Buffer> allocate(ir::Element element, std::uint64_t count) override {
    return std::make_unique<Memory>(element, count);
  }
  std::unique_ptr<Program> compile(const ir::Kernel& kernel) override {
    if (const ir::Features needs = features_of(kernel); narrow_ && (needs.i64 || needs.f64))
      throw Error(POLYKERN_UNSUPPORTED, "it has no 64 bits");
    return std::make_unique<Scheduled>(plan_launches(kernel, schedule_, kModel, kArithmetic));
  }
  void require_fusible(const ir::Program& stages) override { gpu::require_fusible(stages, std::nullopt, kModel); }
  std::unique_ptr<Program> compile_fused(const ir::Program& stages) override {
    return std::make_unique<Scheduled>(gpu::plan_fused_launch(stages, std::nullopt, kModel, kArithmetic));
  }
  bool runs_groups() override { return true; }
  bool changes_inputs() override { return true; }
  void wait(std::uint64_t /*ticket*/) override {}

 private:
  gpu::Schedule schedule_;
  bool narrow_;
};

}  // namespace

std::vector<DeviceInfo> list_devices() { return {{POLYKERN_SOFTWARE_GPU, "interpreter of scheduled kernels", "none"}}; }

std::unique_ptr<Device> open_device(std::uint32_t /*index*/, const Properties& options) {
  if (options.size() != 1 || !options.front().first.ends_with("schedule"))
    throw Error(POLYKERN_INVALID,
                "give it a `schedule`, or a `narrow_schedule` to decline 64 bits, and no other option");
  const auto& [name, schedule] = options.front();
  return std::make_unique<Scheduling>(gpu::parse_schedule(schedule), name == "narrow_schedule");
}

}  // namespace polykern::backend
