#include "ir/fusion/kernel_table.hpp"

#include "ir/bytes.hpp"
#include "ir/fusion/compose.hpp"
#include "ir/program/program_bytes.hpp"

namespace polykern::ir {

SharedKernel KernelTable::add(Kernel kernel) {
  const std::vector<std::uint8_t> bytes = to_bytes(kernel);
  SharedKernel& known = kernels_[{bytes.begin(), bytes.end()}];
  if (!known) known = std::make_shared<const Kernel>(std::move(kernel));
  return known;
}

SharedKernel KernelTable::derive(const SharedKernel& from, std::string_view purpose, std::vector<std::int64_t> numbers,
                                 const std::function<Kernel()>& make) {
  SharedKernel& known = derived_[{from, purpose, std::move(numbers)}];
  if (!known) known = add(make());
  return known;
}

const Stage& KernelTable::compose(const Program& program) {
  Stage& known = composed_[identity_of(program)];
  if (!known.kernel) {
    known = ir::compose(program);
    known.kernel = add(*known.kernel);
  }
  return known;
}

const KernelFacts& KernelTable::facts(const Stage& stage) {
  if (const auto known = facts_.find(stage.kernel); known != facts_.end()) return known->second;
  KernelFacts facts{footprints(*stage.kernel), features_of(*stage.kernel)};
  walk(stage.kernel->body, [&](const Instruction& instruction) {
    if (!instruction.operands.empty() && instruction.op != Op::emit) ++facts.length;
    facts.loops = facts.loops || instruction.is(Trait::loop);
    facts.transcendental = facts.transcendental || instruction.is(Trait::transcendental);
  });
  return facts_.emplace(stage.kernel, std::move(facts)).first->second;
}

}  // namespace polykern::ir
