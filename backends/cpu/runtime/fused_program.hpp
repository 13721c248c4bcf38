// A compiled group of stages.
#pragma once

#include <string>
#include <string_view>

#include "backends/cpu/runtime/compiled_program.hpp"
#include "backends/cpu/runtime/strip_walker.hpp"
#include "backends/cpu/runtime/threads/workers.hpp"
#include "backends/cpu/schedule/strip_plan.hpp"

namespace polykern::cpu {

class FusedProgram : public CompiledProgram {
 public:
  FusedProgram(StripPlan plan, const InstructionSet& isa, Workers& workers, std::string_view object);

  polykern_ticket launch(const backend::Launch& launch) override;
  bool may_fail() override { return false; }
  std::string summary() override { return plan_.summary; }

 private:
  void run(const StripLaunch& strips);

  StripPlan plan_;  ///< Its launch plans have gone to the base.
  Workers& workers_;
};

}  // namespace polykern::cpu
