// The cpu backend's device and programs.
#include <fmt/format.h>
#include <llvm/Config/llvm-config.h>

#include <atomic>
#include <charconv>
#include <mutex>

#include "backends/common/backend.hpp"
#include "backends/cpu/buffer.hpp"
#include "backends/cpu/jit.hpp"
#include "backends/cpu/workers.hpp"

namespace polykern::cpu {
namespace {

constexpr int kMaxThreads = 1024;

std::uint64_t address_of(backend::Buffer& buffer) { return reinterpret_cast<std::uintptr_t>(buffer.host_address()); }

class Program : public backend::Program {
 public:
  /// Compiles the plan, unless there is an `object` from an earlier time.
  Program(Plan plan, const Target& target, Workers& workers, std::string_view object = {})
      : target_(target),
        workers_(workers),
        plan_(std::move(plan)),
        object_(object.empty() ? compile(plan_, target) : object),
        code_(object_),
        routine_(code_.routine(0)) {}

  polykern_ticket launch(const backend::Launch& launch) override {
    const ir::Coordinates grid = plan_.merged(launch.grid());
    const std::uint32_t failures = workers_.run(plan_, routine_, grid, arguments(launch, grid).data());
    for (const ir::Failure failure : {ir::Failure::loop_limit, ir::Failure::loop_cut_short}) {
      if (((failures >> static_cast<unsigned>(failure)) & 1U) != 0) throw backend::error_for(failure);
    }
    static std::atomic<std::uint64_t> launches = 0;
    return {.id = ++launches, .must_wait = 0};
  }

  const char* generated_code() override {
    std::call_once(listed_, [&] { listing_ = listing(plan_, target_); });
    return listing_.c_str();
  }
  std::string schedule() override { return fmt::format("{} lanes a step", plan_.step); }
  std::string save() override { return object_; }

 private:
  [[nodiscard]] std::vector<std::uint64_t> arguments(const backend::Launch& launch, ir::Coordinates grid) const {
    const ir::Kernel& kernel = plan_.kernel;
    const ArgumentLayout layout(kernel);
    std::vector<std::uint64_t> words(layout.size());
    for (std::size_t axis = 0; axis < grid.size(); ++axis) {
      words[ArgumentLayout::grid(axis)] = static_cast<std::uint64_t>(grid.at(axis));
    }
    for (std::size_t input = 0; input < kernel.inputs.size(); ++input) {
      words[ArgumentLayout::input_address(input)] = address_of(launch.input(input));
      std::uint64_t count = 1;
      for (std::size_t axis = 0; axis < kernel.inputs[input].shape.size(); ++axis) {
        const auto length = static_cast<std::uint64_t>(launch.shape(input)[axis]);
        words[ArgumentLayout::input_length(input, axis)] = length;
        count *= length;
      }
      words[ArgumentLayout::input_count(input)] = count;
    }
    for (std::size_t output = 0; output < kernel.outputs.size(); ++output) {
      words[layout.output_address(output)] = address_of(launch.output(output));
    }
    for (std::size_t index = 0; index < kernel.scalars.size(); ++index)
      words[layout.scalar(index)] = launch.scalar(index);
    return words;
  }

  const Target& target_;
  Workers& workers_;
  Plan plan_;
  std::string object_;
  MachineCode code_;
  Routine routine_;
  std::once_flag listed_;
  std::string listing_;
};

class Device : public backend::Device {
 public:
  Device(Target target, int threads) : target_(std::move(target)), workers_(threads) {}

  backend::Properties capabilities() override {
    return {{"isa", target_.name},
            {"lanes", std::to_string(target_.lanes())},
            {"threads", std::to_string(workers_.threads())},
            {"max_local_array_length", std::to_string(kMaxLocalLength)}};
  }
  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    return std::make_unique<Buffer>(element, count);
  }
  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override {
    return std::make_unique<Program>(make_plan(kernel, target_), target_, workers_);
  }
  std::string identity() override {
    return fmt::format("{} {} LLVM " LLVM_VERSION_STRING, host_processor(), target_.name);
  }
  std::unique_ptr<backend::Program> load(const ir::Kernel& kernel, std::string_view saved) override {
    return std::make_unique<Program>(make_plan(kernel, target_), target_, workers_, saved);
  }
  /// A launch has finished by the time that it has a ticket.
  void wait(std::uint64_t /*ticket*/) override {}

 private:
  Target target_;
  Workers workers_;
};

Target target_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Target& target : host_targets()) {
    if (target.name == name) return target;
    names.push_back(target.name);
  }
  throw backend::Error(POLYKERN_INVALID, fmt::format("the cpu option isa is \"{}\", but this processor has only {}",
                                                     name, fmt::join(names, ", ")));
}

int thread_count(const std::string& text) {
  int count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1 || count > kMaxThreads) {
    throw backend::Error(POLYKERN_INVALID,
                         fmt::format("the cpu option threads is \"{}\", not a number from 1 to {}", text, kMaxThreads));
  }
  return count;
}

}  // namespace
}  // namespace polykern::cpu

namespace polykern::backend {

std::vector<DeviceInfo> list_devices() {
  return {{POLYKERN_HOST_CPU, fmt::format("{} with {}", cpu::host_processor(), cpu::host_targets().front().name),
           "LLVM " LLVM_VERSION_STRING}};
}

std::unique_ptr<Device> open_device(std::uint32_t index, const Properties& options) {
  if (index != 0) throw Error(POLYKERN_UNSUPPORTED, fmt::format("there is no cpu device {}, only device 0", index));
  cpu::Target target = cpu::host_targets().front();
  int threads = 0;
  for (const auto& [name, value] : options) {
    if (name == "isa") {
      target = cpu::target_named(value);
    } else if (name == "threads") {
      threads = cpu::thread_count(value);
    } else {
      throw Error(POLYKERN_INVALID, fmt::format("cpu has no option \"{}\"; its options are isa and threads", name));
    }
  }
  return std::make_unique<cpu::Device>(std::move(target), threads);
}

}  // namespace polykern::backend
