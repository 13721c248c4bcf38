// What a compiled kernel and a compiled group of stages have in common.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backends/common/backend.hpp"
#include "backends/cpu/runtime/buffer.hpp"
#include "backends/cpu/runtime/routines.hpp"

namespace polykern::cpu {

class CompiledProgram : public backend::Program {
 public:
  const char* generated_code() override;
  std::string save() override { return usual_.object; }
  void set_cache_key(std::string_view key) override { borrowing_key_ = std::string("borrowing ").append(key); }

 protected:
  /// Compiles the plans, unless there is an `object` from an earlier time.
  CompiledProgram(std::vector<LaunchPlan> plans, const InstructionSet& isa, std::string_view object);

  [[nodiscard]] const std::vector<LaunchPlan>& plans() const { return usual_.plans; }
  /// Those of each plan, for a launch with so many inputs and outputs. The code for borrowed memory is slower at the
  /// edges, so it is compiled apart, when it is first needed.
  const std::vector<Routines>& routines_for(const backend::Launch& launch, std::size_t inputs, std::size_t outputs);

  /// An output that carries a loop's variables is loaded as it changes, which a copy of its edges would not follow.
  /// So if the plan's first output is both that and borrowed, this gives memory to compute it in.
  static Memory stand_in_for(const LaunchPlan& plan, const Buffer& first_output);
  /// For a launch that has finished.
  static polykern_ticket next_ticket();

 private:
  /// Plans, and the code that runs them.
  struct CompiledPlans {
    CompiledPlans(std::vector<LaunchPlan> chosen, const InstructionSet& isa, std::string_view saved = {});

    std::vector<LaunchPlan> plans;
    std::string object;
    MachineCode code;
    std::vector<Routines> routines;
  };

  const InstructionSet& isa_;
  CompiledPlans usual_;
  std::mutex mutex_;
  std::unique_ptr<const CompiledPlans> borrowing_;
  std::string borrowing_key_;  ///< In the disk cache; empty if it is not kept there.
  std::once_flag listed_;
  std::string listing_;
};

}  // namespace polykern::cpu
