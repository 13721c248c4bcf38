// The cpu backend's device and its options.
#include <fmt/ranges.h>
#include <llvm/Config/llvm-config.h>

#include <charconv>

#include "backends/common/errors.hpp"
#include "backends/cpu/runtime/buffer.hpp"
#include "backends/cpu/runtime/fused_program.hpp"
#include "backends/cpu/runtime/interpreted.hpp"
#include "backends/cpu/runtime/program.hpp"
#include "backends/cpu/runtime/threads/lifetime.hpp"

namespace polykern::cpu {
namespace {

constexpr int kMaxThreads = 1024;

void require_libraries() {
  if (libraries_are_gone()) backend::decline("the process is exiting, and LLVM has shut down");
}

class Device : public backend::Device {
 public:
  Device(InstructionSet isa, int threads, Optimize optimize)
      : isa_(std::move(isa)), optimize_(optimize), workers_(threads) {}

  backend::Properties capabilities() override {
    // A kernel with more tensors has more streams than a processor prefetches, and keeps them all alive until it runs.
    return {{"isa", isa_.name},
            {"lanes", std::to_string(isa_.lanes())},
            {"threads", std::to_string(workers_.threads())},
            {"max_local_array_length", std::to_string(kMaxLocalLength)},
            {"launch_tensors", "64"},
            {"launch_outputs", "8"},
            {"launch_scalars", "128"}};
  }
  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    return std::make_unique<Buffer>(element, count);
  }
  std::unique_ptr<backend::Buffer> borrow(ir::Element element, std::uint64_t count, void* memory) override {
    // Borrowed memory needs code of its own.
    return libraries_are_gone() ? nullptr : std::make_unique<Buffer>(element, count, memory);
  }
  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override {
    if (libraries_are_gone()) return std::make_unique<InterpretedProgram>(kernel);
    return std::make_unique<Program>(kernel, isa_, optimize_, workers_);
  }
  bool runs_groups() override { return true; }
  bool changes_inputs() override { return true; }
  std::string identity() override {
    return fmt::format("{} {} {} {} LLVM " LLVM_VERSION_STRING, host_processor(), isa_.name, isa_.features,
                       core_cache_bytes());
  }
  std::unique_ptr<backend::Program> load(const ir::Kernel& kernel, std::string_view saved) override {
    if (libraries_are_gone()) return nullptr;
    return std::make_unique<Program>(kernel, isa_, optimize_, workers_, saved);
  }
  void require_fusible(const ir::Program& stages) override {
    require_libraries();
    require_strips(stages, isa_, optimize_, workers_.threads());
  }
  std::unique_ptr<backend::Program> compile_fused(const ir::Program& stages) override { return load_fused(stages, {}); }
  std::unique_ptr<backend::Program> load_fused(const ir::Program& stages, std::string_view saved) override {
    require_libraries();
    return std::make_unique<FusedProgram>(plan_strips(stages, isa_, optimize_), isa_, workers_, saved);
  }
  /// A launch has finished by the time that it has a ticket.
  void wait(std::uint64_t /*ticket*/) override {}

 private:
  InstructionSet isa_;
  Optimize optimize_;
  Workers workers_;
};

InstructionSet instruction_set_named(const std::string& name) {
  std::vector<std::string> names;
  for (const InstructionSet& isa : host_instruction_sets()) {
    if (isa.name == name || name == "native") return isa;
    names.push_back(isa.name);
  }
  backend::reject("the cpu option isa is \"{}\", but this processor has only {}", name,
                  fmt::to_string(fmt::join(names, ", ")));
}

Optimize optimize_named(const std::string& name) {
  if (name == "off") return Optimize::off;
  if (name == "on") return Optimize::on;
  if (name == "always") return Optimize::always;
  backend::reject("the cpu option optimize is \"{}\", not on, off or always", name);
}

int thread_count(const std::string& text) {
  int count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1 || count > kMaxThreads) {
    backend::reject("the cpu option threads is \"{}\", not a number from 1 to {}", text, kMaxThreads);
  }
  return count;
}

}  // namespace
}  // namespace polykern::cpu

namespace polykern::backend {

std::vector<DeviceInfo> list_devices() {
  return {{POLYKERN_HOST_CPU,
           fmt::format("{} with {}", cpu::host_processor(), cpu::host_instruction_sets().front().name),
           "LLVM " LLVM_VERSION_STRING}};
}

std::string export_kernel(const ir::Kernel& kernel, std::string_view /*target*/) {
  const cpu::InstructionSet isa = cpu::host_instruction_sets().front();
  return listing(plan_launches(kernel, isa, cpu::Optimize::on), isa);
}

std::unique_ptr<Device> open_device(std::uint32_t index, const Properties& options) {
  if (index != 0) decline("there is no cpu device {}, only device 0", index);
  cpu::InstructionSet isa = cpu::host_instruction_sets().front();
  int threads = 0;
  cpu::Optimize optimize = cpu::Optimize::on;
  for (const auto& [name, value] : options) {
    if (name == "isa") {
      isa = cpu::instruction_set_named(value);
    } else if (name == "threads") {
      threads = cpu::thread_count(value);
    } else if (name == "optimize") {
      optimize = cpu::optimize_named(value);
    } else if (name == "exiting") {  // From the library, not the user.
      cpu::give_up_libraries();
    } else {
      reject("cpu has no option \"{}\"; its options are isa, optimize and threads", name);
    }
  }
  return std::make_unique<cpu::Device>(std::move(isa), threads, optimize);
}

}  // namespace polykern::backend
