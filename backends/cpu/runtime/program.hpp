// A compiled kernel.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/cpu/runtime/compiled_program.hpp"
#include "backends/cpu/runtime/threads/workers.hpp"

namespace polykern::cpu {

class Program : public CompiledProgram {
 public:
  Program(const ir::Kernel& kernel, std::vector<LaunchPlan> plans, const InstructionSet& isa, Workers& workers,
          std::string_view object = {});

  polykern_ticket launch(const backend::Launch& launch) override;
  bool may_fail() override { return may_fail_; }
  std::string summary() override;

 private:
  ir::Kernel interface_;  ///< The kernel's inputs, scalars and outputs.
  bool may_fail_;
  Workers& workers_;
};

}  // namespace polykern::cpu
