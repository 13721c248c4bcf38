#include "backends/cpu/runtime/compiled_program.hpp"

#include <atomic>
#include <utility>

#include "backends/common/cache.hpp"
#include "backends/cpu/runtime/threads/lifetime.hpp"

namespace polykern::cpu {

CompiledProgram::CompiledPlans::CompiledPlans(std::vector<LaunchPlan> chosen, const InstructionSet& isa,
                                              std::string_view saved)
    : plans(std::move(chosen)), object(saved.empty() ? compile(plans, isa) : saved), code(object) {
  for (std::size_t first = 0; const LaunchPlan& plan : plans) {
    routines.emplace_back(plan, code, first);
    first += plan.nests.size();
  }
  watch_libraries();
}

CompiledProgram::CompiledProgram(std::vector<LaunchPlan> plans, const InstructionSet& isa, std::string_view object)
    : isa_(isa), usual_(std::move(plans), isa, object) {}

const std::vector<Routines>& CompiledProgram::routines_for(const backend::Launch& launch, std::size_t inputs,
                                                           std::size_t outputs) {
  bool borrows = false;
  for (std::size_t index = 0; index < inputs + outputs; ++index)
    borrows |= static_cast<Buffer&>(index < inputs ? launch.input(index) : launch.output(index - inputs)).is_borrowed();
  if (!borrows) return usual_.routines;

  const std::scoped_lock lock(mutex_);
  if (borrowing_) return borrowing_->routines;
  std::vector<LaunchPlan> plans = usual_.plans;
  for (LaunchPlan& plan : plans) {
    for (LoopNest& nest : plan.nests) {
      nest.borrows = true;
      nest.streams.low = 0;
    }
  }
  const bool caches = !borrowing_key_.empty();
  const std::string saved = caches ? backend::cached(borrowing_key_).value_or("") : "";
  borrowing_ = std::make_unique<const CompiledPlans>(std::move(plans), isa_, saved);
  if (caches && saved.empty()) backend::remember(borrowing_key_, borrowing_->object);
  return borrowing_->routines;
}

Memory CompiledProgram::stand_in_for(const LaunchPlan& plan, const Buffer& first_output) {
  return plan.tiled && plan.tiled->carry && first_output.is_borrowed() ? allocate_memory(first_output.bytes())
                                                                       : nullptr;
}

polykern_ticket CompiledProgram::next_ticket() {
  static std::atomic<std::uint64_t> launches = 0;
  return {.id = ++launches, .must_wait = 0};
}

const char* CompiledProgram::generated_code() {
  std::call_once(listed_, [&] { listing_ = listing(usual_.plans, isa_); });
  return listing_.c_str();
}

}  // namespace polykern::cpu
