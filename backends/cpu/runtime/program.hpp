// A compiled kernel.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backends/cpu/runtime/compiled_program.hpp"
#include "backends/cpu/runtime/threads/workers.hpp"
#include "backends/cpu/schedule/lanes/tuples.hpp"

namespace polykern::cpu {

class Program : public CompiledProgram {
 public:
  Program(ir::Kernel kernel, const InstructionSet& isa, Optimize optimize, Workers& workers,
          std::string_view object = {});

  polykern_ticket launch(const backend::Launch& launch) override;
  bool may_fail() override { return may_fail_; }
  std::string summary() override;

 private:
  /// The lists that a launch fills.
  struct Lists {
    LaunchArguments arguments;
    std::vector<void*> outputs;
  };

  /// Code that knows the length of each tuple is several times as fast. So where those lengths are given only at
  /// launch, a large launch gets a program of its own. Null if it needs none.
  Program* specialized_for(const ir::HostArguments& launch);

  ir::Kernel kernel_;
  bool may_fail_;
  const InstructionSet& isa_;
  Optimize optimize_;
  Workers& workers_;
  std::mutex mutex_;
  std::map<TupleLengths, std::unique_ptr<Program>> specialized_;
  /// Allocating would be a third of a small launch's time here, so a launch uses these unless another one has them.
  Lists spare_lists_;
  std::mutex lists_mutex_;
};

}  // namespace polykern::cpu
