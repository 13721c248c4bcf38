#include "ir/program/program_bytes.hpp"

#include <map>
#include <string>

#include "ir/bytes.hpp"
#include "ir/serial.hpp"

namespace polykern::ir {
namespace {

constexpr std::string_view kProgramMagic = "PKPG";

/// A program, with each of its kernels once.
template <typename AnyProgram>
struct StoredProgram {
  AnyProgram& program;
  std::vector<std::vector<std::uint8_t>> kernels{};
  std::vector<std::uint64_t> kernel_of_stage{};
};

void stored_fields(auto& io, auto& it) {
  io(it.program.scalars, it.program.tensors, it.program.inputs, it.program.stages, it.program.outputs);
  io(it.program.shuffle, it.kernels, it.kernel_of_stage);
}

void fields(Writer& io, const StoredProgram<const Program>& it) { stored_fields(io, it); }
void fields(Reader& io, StoredProgram<Program>& it) { stored_fields(io, it); }

}  // namespace

// These are found by their records' namespace, so they cannot be in the unnamed one.
// NOLINTBEGIN(misc-use-internal-linkage)
void fields(auto& io, Is<Tensor> auto& it) { io(it.element, it.shape); }
void fields(auto& io, Is<Stage> auto& it) { io(it.grid, it.inputs, it.scalars, it.outputs); }
// NOLINTEND(misc-use-internal-linkage)

std::vector<std::uint8_t> to_bytes(const Program& program) {
  StoredProgram<const Program> stored{program};
  std::map<const Kernel*, std::size_t> numbers;
  for (const Stage& stage : program.stages) {
    const auto [entry, fresh] = numbers.emplace(stage.kernel.get(), numbers.size());
    if (fresh) stored.kernels.push_back(to_bytes(*stage.kernel));
    stored.kernel_of_stage.push_back(entry->second);
  }
  const std::string bytes = std::string(kProgramMagic) + serialize(stored);
  return {bytes.begin(), bytes.end()};
}

std::string identity_of(const Program& program) {
  StoredProgram<const Program> stored{program};
  for (const Stage& stage : program.stages)
    stored.kernel_of_stage.push_back(reinterpret_cast<std::uintptr_t>(stage.kernel.get()));
  return serialize(stored);
}

bool holds_program(std::span<const std::uint8_t> bytes) { return as_text(bytes).starts_with(kProgramMagic); }

Program program_from_bytes(std::span<const std::uint8_t> bytes) {
  if (!holds_program(bytes)) throw InvalidKernel("these bytes are not a polykern program");
  Program program;
  StoredProgram<Program> stored{program};
  deserialize(as_text(bytes).substr(kProgramMagic.size()), stored);
  std::map<std::uint64_t, std::shared_ptr<const Kernel>> kernels;
  for (const auto& kernel : stored.kernels)
    kernels.emplace(kernels.size(), std::make_shared<const Kernel>(from_plugin_bytes(kernel)));
  for (std::size_t place = 0; place < std::min(program.stages.size(), stored.kernel_of_stage.size()); ++place)
    program.stages[place].kernel = kernels[stored.kernel_of_stage[place]];
  verify(program);
  return program;
}

}  // namespace polykern::ir
