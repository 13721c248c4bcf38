#include "core/kernel/mistakes.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/access.hpp"
#include "core/device/kernel_code.hpp"
#include "core/device/reference.hpp"
#include "core/kernel/launch.hpp"
#include "core/process/log.hpp"
#include "ir/atomics.hpp"
#include "ir/interpret.hpp"

namespace polykern::core {
namespace {

constexpr auto kSomewhere = "an index is out of range, or a loop passes its limit, in a cell that cannot be named: ";

using MistakeSite = std::pair<ir::Position, ir::Mistake>;

bool is_among(std::span<const MistakeSite> sites, const ir::Instruction& instruction) {
  return instruction.is_mistake() &&
         std::ranges::count(sites, MistakeSite(instruction.position, instruction.mistake())) > 0;
}

/// The call runs again with these sites reporting another failure, which outranks a mistake. So it fails either way,
/// and changes nothing.
bool fails_at(std::span<const MistakeSite> sites, const Definition& definition, ir::Kernel kernel,
              const std::shared_ptr<OpenDevice>& device, Call& call) {
  constexpr ir::Failure kMark = ir::Failure::too_large;
  ir::walk(kernel.body, [&](ir::Instruction& instruction) {
    if (is_among(sites, instruction)) instruction.set_failure(kMark);
  });
  KernelCode code(kernel, definition.softens(call.doubles));
  try {
    launch(definition, code.written(), *device->compile(code), device, call);
  } catch (const BackendError& error) {
    if (error.what() == describe(kMark)) return true;
    if (error.status != POLYKERN_INVALID) throw;
  }
  return false;
}

/// Throws the error for the site of a mistake, or returns if it cannot tell.
void bisect_sites(const Definition& definition, const ir::Kernel& kernel, const std::shared_ptr<OpenDevice>& device,
                  Call& call) try {
  std::vector<MistakeSite> all;
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    if (instruction.is_mistake() && !is_among(all, instruction))
      all.emplace_back(instruction.position, instruction.mistake());
  });
  if (all.empty()) return;
  std::span sites = all;
  const auto is_limit = [](const MistakeSite& site) { return site.second == ir::Mistake::loop_limit; };
  // The limit is the user's own, for all loops alike, so it is not worth the search.
  while (sites.size() > 1 && !std::ranges::all_of(sites, is_limit)) {
    const std::span earlier = sites.first(sites.size() / 2);
    sites = fails_at(earlier, definition, kernel, device, call) ? earlier : sites.subspan(earlier.size());
  }
  const auto [position, mistake] = sites.front();
  if (position.line > 0 && !is_limit(sites.front())) definition.source->refuse(position, describe(mistake));
  throw InvalidError(describe(mistake));
} catch (const BackendError& error) {
  log_info("the place of a mistake was not found: {}", error.what());
}

/// A plugin can only say that a call failed one of the checks of `ir::check_bounds`. This has the interpreter repeat
/// the call, on copies of what it changes, and throws its `ir::CellFailure`, or else `InvalidError`.
[[noreturn]] void interpret_again(const ir::Kernel& kernel, Call& call) {
  if (!kernel.native_source.empty())
    throw InvalidError(std::string(kSomewhere) + "give each native function a portable body to find it");
  Rehearsal rehearsal(kernel, call);
  std::vector<void*> outputs;
  outputs.reserve(kernel.outputs.size());
  for (const ir::Output& output : kernel.outputs)
    outputs.push_back(rehearsal.scratch(static_cast<DType>(output.element), shape_of(output, call)).address);

  ir::interpret(kernel, rehearsal.arguments, outputs);
  throw InvalidError(std::string(kSomewhere) + "it depends on the backend's rounding, or on its order of the cells");
}

}  // namespace

Rehearsal::Rehearsal(const ir::Kernel& kernel, Call& call) : inputs_(call, host_device(), ir::changed_inputs(kernel)) {
  for (const std::uint32_t input : ir::changed_inputs(kernel)) {
    const Tensor& tensor = *call.inputs[input];
    const View* view = call.view_of(input);
    const MemoryBlock copy = scratch(tensor.dtype(), call.bound_shape(input));
    (view != nullptr ? *view->base : detail::Access::storage(tensor)).read(copy.address);
    inputs_.set(input, copy.buffer);
  }
  arguments = host_arguments(kernel, inputs_.launch(nullptr));
}

MemoryBlock Rehearsal::scratch(DType dtype, const Shape& shape) {
  return scratch_.emplace_back(std::make_unique<const DeviceBuffer>(host_device(), dtype, shape.count()))->block();
}

void refuse_mistake(const Definition& definition, const ir::Kernel& kernel, const std::shared_ptr<OpenDevice>& device,
                    Call& call) {
  if (kernel.report_out_of_range) interpret_again(kernel, call);
  bisect_sites(definition, kernel, device, call);
}

}  // namespace polykern::core
