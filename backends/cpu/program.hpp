// A compiled kernel.
#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backends/common/backend.hpp"
#include "backends/cpu/runner.hpp"

namespace polykern::cpu {

class Program : public backend::Program {
 public:
  /// Compiles the kernel's plans, unless there is an `object` from an earlier time.
  Program(const ir::Kernel& kernel, std::vector<Plan> plans, const Target& target, Workers& workers,
          std::string_view object = {});

  polykern_ticket launch(const backend::Launch& launch) override;
  bool may_fail() override { return may_fail_; }
  const char* generated_code() override;
  std::string schedule() override;
  std::string save() override { return object_; }

 private:
  ir::Kernel interface_;  ///< The kernel's inputs, scalars and outputs.
  bool may_fail_;
  const Target& target_;
  std::vector<Plan> plans_;
  std::string object_;
  MachineCode code_;
  std::vector<Runner> runners_;
  std::once_flag listed_;
  std::string listing_;
};

}  // namespace polykern::cpu
