// Turns a plan into an object file, and an object file into machine code in this process.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "backends/cpu/codegen/entry.hpp"
#include "backends/cpu/schedule/instruction_set.hpp"
#include "backends/cpu/schedule/launch_plan.hpp"

struct LLVMOrcOpaqueLLJIT;

namespace polykern::cpu {

/// An object file. It holds no address of this process, so another may load it.
std::string compile(const std::vector<LaunchPlan>& plans, const InstructionSet& isa);
/// The same code as assembly text.
std::string listing(const std::vector<LaunchPlan>& plans, const InstructionSet& isa);

struct Routine {
  Entry entry = nullptr;
  std::size_t scratch_bytes = 0;  ///< What each thread must give it.
};

/// Each has a linker of its own, so programs share no lock and no names.
class MachineCode {
 public:
  explicit MachineCode(std::string_view object);

  /// Valid for as long as this is.
  [[nodiscard]] Routine routine(std::size_t index) const;

 private:
  [[nodiscard]] void* address_of(const std::string& symbol) const;

  std::shared_ptr<LLVMOrcOpaqueLLJIT> jit_;
};

}  // namespace polykern::cpu
