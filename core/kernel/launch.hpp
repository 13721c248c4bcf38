// Runs compiled code on one call's values.
#pragma once

#include <polykern/kernel.hpp>

#include <memory>

#include "core/access.hpp"
#include "core/kernel/call.hpp"
#include "ir/interpret.hpp"

namespace polykern::core {

/// One of a call's outputs. A kernel that has none gives f32 zeros.
const ir::Output& output_of(const ir::Kernel& kernel, std::size_t index);

/// The shape of one of a call's outputs.
Shape shape_of(const ir::Output& output, Call& call);

/// Names the tensors that `make` gives for the outputs' indices.
template <typename Make>
Results results_of(const KernelSource& source, const Call& call, Make make) {
  const auto output = [&](std::size_t index) { return detail::Access::made_in(call.doubles, make(index)); };
  Results results{output(0)};
  if (source.graphical) detail::Access::mark_as_image(results.result);
  if (source.gives_booleans) detail::Access::mark_as_booleans(results.result);
  for (std::size_t index = 0; const std::string& name : source.map_names) results.map.emplace(name, output(++index));
  return results;
}

/// Runs a launch, and says whether a cell met this `KernelSource::problem`. Without one, a mistake is thrown as usual.
template <typename Launch>
bool meets_problem(const std::string& problem, const Launch& run) try {
  run();
  return false;
} catch (const BackendError& error) {
  if (error.status != POLYKERN_INVALID || problem.empty()) throw;
  return true;
} catch (const ir::CellFailure&) {
  if (problem.empty()) throw;
  return true;
}

/// Any use of its numbers throws `InvalidError`.
std::shared_ptr<Storage> failed_storage(const std::string& problem);

/// Tensors of the results' types and shapes, any use of whose numbers throws the source's `problem`.
Results failed_results(const KernelSource& source, const ir::Kernel& kernel, Call& call);

/// Moves the inputs to the device, and gives new tensors for the kernel's outputs. Throws `BackendError`, or
/// `InvalidError` for an argument that cannot be written to. Then each tensor that the kernel changes is as it was, or
/// is lost.
Results launch(const Definition& definition, const ir::Kernel& kernel, const DeviceProgram& program,
               const std::shared_ptr<OpenDevice>& device, Call& call);

}  // namespace polykern::core
