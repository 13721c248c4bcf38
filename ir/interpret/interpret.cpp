#include "ir/interpret.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_set>

#include "ir/interpret/interpreter.hpp"

namespace polykern::ir {

/// Runs the invocations one after another between barriers and shuffles, and in lockstep through the flow around those.
class GroupInterpreter {
 public:
  GroupInterpreter(const Kernel& kernel, const HostArguments& arguments, const Interpreter::Sink& sink)
      : kernel_(kernel), shared_(kernel) {
    for (std::uint32_t invocation = 0; invocation < kernel.group.invocations; ++invocation) {
      Interpreter& member = members_.emplace_back(kernel, arguments, sink);
      member.invocation_ = invocation;
      member.shared_ = &shared_;
    }
    find_collectives(kernel.body);
  }

  void run_group(Coordinates group) {
    shared_ = SharedMemory(kernel_);
    for (Interpreter& member : members_) member.start(group);
    run(kernel_.body);
  }

 private:
  bool find_collectives(const Region& region) {
    const std::size_t before = collectives_.size();
    for (const Instruction& instruction : region) {
      bool collective = instruction.op == Op::barrier || instruction.op == Op::shuffle_xor;
      for (const Region& nested : instruction.regions) collective = find_collectives(nested) || collective;
      if (collective) collectives_.insert(&instruction);
    }
    return collectives_.size() > before;
  }

  /// What every invocation answers, which must be the same.
  template <typename Ask>
  auto uniform(Ask ask) {
    const auto answer = ask(members_.front());
    for (Interpreter& member : std::span(members_).subspan(1)) {
      if (ask(member) != answer) throw InvalidKernel("invalid IR: a barrier or a shuffle lies in divergent flow");
    }
    return answer;
  }

  const Instruction* run(const Region& region) {
    for (auto next = region.begin();; ++next) {
      const auto first = next;
      next = std::find_if(first, region.end(), [&](const Instruction& one) { return collectives_.contains(&one); });
      const Instruction* jump = uniform([&](Interpreter& member) { return member.run({first, next}); });
      if (jump == nullptr && next != region.end()) jump = run_together(*next);
      if (jump != nullptr || next == region.end()) return jump;
    }
  }

  const Instruction* run_together(const Instruction& instruction) {
    if (instruction.op == Op::barrier) {
      shared_.barrier();
      return nullptr;
    }
    if (instruction.op == Op::shuffle_xor) {
      shuffle(instruction);
      return nullptr;
    }
    for (const Value operand : instruction.operands) {
      uniform([&](Interpreter& member) { return member.registers_[operand.id].bits; });
    }
    return members_.front().control(instruction, [&](const Region& nested) {
      if (const Value counter = instruction.result) {
        for (Interpreter& member : members_) member.registers_[counter.id] = members_.front().registers_[counter.id];
      }
      return run(nested);
    });
  }

  void shuffle(const Instruction& instruction) {
    for (Interpreter& member : members_) {
      const Interpreter& other = members_.at(member.invocation_ ^ member.operand(instruction, 1).bits);
      member.registers_[instruction.result.id] = other.registers_[instruction.operands[0].id];
    }
  }

  const Kernel& kernel_;
  SharedMemory shared_;
  std::vector<Interpreter> members_;
  std::unordered_set<const Instruction*> collectives_;  ///< Barriers, shuffles, and the flow around them.
};

namespace {

/// Calls `visit` with the coordinates of each tile of the grid.
template <typename Visit>
void for_each_tile(Coordinates grid, std::array<std::uint32_t, 3> tile, Visit visit) {
  const auto within = [&](std::size_t axis, std::int32_t index) {
    return std::int64_t{index} * tile[axis] < grid[axis];
  };
  for (std::int32_t z = 0; within(2, z); ++z) {
    for (std::int32_t y = 0; within(1, y); ++y) {
      for (std::int32_t x = 0; within(0, x); ++x) visit(Coordinates{x, y, z});
    }
  }
}

void interpret_groups(const Kernel& kernel, const HostArguments& arguments, const Interpreter::Sink& write) {
  std::size_t cells = 1;
  for (const std::int32_t size : arguments.grid) cells *= static_cast<std::size_t>(size);
  std::vector<std::vector<bool>> missing;
  missing.reserve(kernel.outputs.size());
  for (const Output& output : kernel.outputs) {
    const std::size_t own = arguments.output_cells.empty() ? cells : arguments.output_cells.at(missing.size());
    missing.emplace_back(own * output.components(), true);
  }
  GroupInterpreter interpreter(kernel, arguments,
                               [&](std::uint32_t output, std::int64_t offset, const Register& value) {
                                 const auto place = static_cast<std::size_t>(offset);
                                 if (place >= missing[output].size() || !missing[output][place]) {
                                   throw InvalidKernel("invalid IR: a result is put twice, or outside its output");
                                 }
                                 missing[output][place] = false;
                                 write(output, offset, value);
                               });
  for_each_tile(arguments.grid, kernel.group.tile, [&](Coordinates group) { interpreter.run_group(group); });
  for (const std::vector<bool>& flags : missing) {
    if (std::ranges::count(flags, true) > 0) throw InvalidKernel("invalid IR: a result is never put");
  }
}

}  // namespace

void interpret(const Kernel& kernel, const HostArguments& arguments, const std::vector<void*>& outputs) {
  const auto write = [&](std::uint32_t output, std::int64_t offset, const Register& value) {
    store_element(kernel.outputs[output].element, outputs[output], offset, value.bits);
  };
  if (kernel.scheduled()) return interpret_groups(kernel, arguments, write);
  Interpreter interpreter(kernel, arguments, write);
  for_each_tile(arguments.grid, {1, 1, 1}, [&](Coordinates cell) { interpreter.run_cell(cell); });
}

std::vector<Sample> interpret_cells(const Kernel& kernel, const HostArguments& arguments,
                                    const std::vector<Coordinates>& cells) {
  const std::size_t components = kernel.outputs.empty() ? 0 : kernel.outputs[0].components();
  std::vector<Sample> samples;
  Interpreter interpreter(kernel, arguments, [&](std::uint32_t output, std::int64_t offset, const Register& value) {
    if (output != 0) return;
    const double stored = Constant::of_element(kernel.outputs[0].element, value.bits).real();
    samples[samples.size() - components + (static_cast<std::size_t>(offset) % components)] = {
        stored, value.terms >= kLongSum ? value.magnitudes : std::abs(stored)};
  });
  for (const Coordinates cell : cells) {
    samples.resize(samples.size() + components);
    interpreter.run_cell(cell);
  }
  return samples;
}

std::string describe(Mistake mistake) {
  switch (mistake) {
    case Mistake::loop_limit: return "a loop would make more iterations than loopMaxIterations allows";
    case Mistake::endless_loop: return "this loop would never end: nothing that happens in it can make it stop";
    default: return "this write is past the end of a local array, and an array in a kernel cannot grow";
  }
}

std::string describe(Failure failure) {
  switch (failure) {
    case Failure::mistake: return "a loop would pass loopMaxIterations or never end, or a local array would grow";
    case Failure::loop_cut_short: return "the driver cut a long loop short";
    default: return "a whole number grew too large for this backend to hold exactly";
  }
}

}  // namespace polykern::ir
