// A compiled kernel.
#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backends/common/backend.hpp"
#include "backends/cpu/runtime/runner.hpp"

namespace polykern::cpu {

class Program : public backend::Program {
 public:
  /// Compiles the kernel's plans, unless there is an `object` from an earlier time.
  Program(const ir::Kernel& kernel, std::vector<LaunchPlan> plans, const InstructionSet& isa, Workers& workers,
          std::string_view object = {});

  polykern_ticket launch(const backend::Launch& launch) override;
  bool may_fail() override { return may_fail_; }
  const char* generated_code() override;
  std::string summary() override;
  std::string save() override { return usual_.object; }

 private:
  /// Plans, and the code that runs them.
  struct CompiledPlans {
    CompiledPlans(std::vector<LaunchPlan> chosen, const InstructionSet& isa, Workers& workers,
                  std::string_view saved = {});

    std::vector<LaunchPlan> plans;
    std::string object;
    MachineCode code;
    std::vector<Runner> runners;
  };

  /// The code for borrowed memory is slower at the edges, so it is compiled apart, when it is first needed.
  const CompiledPlans& for_borrowed();

  ir::Kernel interface_;  ///< The kernel's inputs, scalars and outputs.
  bool may_fail_;
  const InstructionSet& isa_;
  Workers& workers_;
  CompiledPlans usual_;
  std::mutex mutex_;
  std::unique_ptr<const CompiledPlans> borrowing_;
  std::once_flag listed_;
  std::string listing_;
};

}  // namespace polykern::cpu
