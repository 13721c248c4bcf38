#include "core/kernel/printer.hpp"

#include <cstdio>

#include "core/kernel/mistakes.hpp"
#include "ir/atomics.hpp"
#include "ir/features.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::core {
namespace {

/// The interpreter does this many in about the time that a device takes to compile a kernel.
constexpr double kMostOperationsInterpreted = 1e6;

/// A native function on which no line depends is not in the way.
ir::Kernel without_unused_code(const ir::Kernel& kernel) {
  ir::Kernel used = ir::remove_dead(kernel);
  if (!ir::features_of(used).native) used.native_source.clear();
  return used;
}

std::vector<ir::Coordinates> marked_cells(const DeviceProgram& program, const std::shared_ptr<OpenDevice>& device,
                                          Call& call) {
  const BoundInputs inputs(call, device);
  std::vector<std::uint8_t> marks(call.cells.count());
  auto buffer = std::make_shared<const DeviceBuffer>(device, DType::u8, marks.size());
  const MemoryBlock block = buffer->block();
  const Timestamp done = device->launch(program, inputs.launch(&block.buffer), block.address != nullptr, marks.size());
  Storage(std::move(buffer), done).read(marks.data());

  std::vector<ir::Coordinates> cells;
  for (std::int64_t place = 0; place < std::ssize(marks) && cells.size() <= ir::kMaxPrintedLines; ++place) {
    if (marks[static_cast<std::size_t>(place)] == 0) continue;
    const std::int64_t row = place / call.sizes[0];
    cells.push_back({static_cast<std::int32_t>(place % call.sizes[0]), static_cast<std::int32_t>(row % call.sizes[1]),
                     static_cast<std::int32_t>(row / call.sizes[1])});
  }
  return cells;
}

void write_lines(const ir::Log& log, const KernelSource& source, const Call& call) {
  std::string all;
  log.read([&](const ir::Coordinates& cell, const std::string& text) {
    if (call.cells.rank() > 0) all += fmt::format("[{}] ", name_of_cell(call, cell, source.graphical));
    all += text + '\n';
  });
  if (log.has_overflowed()) all += fmt::format("... a call prints only its first {} lines\n", ir::kMaxPrintedLines);
  // In one piece, so that the lines of another thread's call do not come between.
  std::fwrite(all.data(), 1, all.size(), stdout);
  std::fflush(stdout);
}

}  // namespace

Printer::Printer(ir::PrintingKernel printing, bool softens)
    : formats_(std::move(printing.formats)),
      logging_(without_unused_code(ir::with_only_log(printing.kernel)), false),
      marking_(without_unused_code(ir::marking_printing_cells(printing.kernel)), softens) {
  if (!logging_.written().native_source.empty())
    throw InvalidError("what the kernel prints depends on a native function: give that a portable body");
}

std::optional<std::vector<ir::Coordinates>> Printer::find_cells(Call& call, const Route& route) {
  // Cells that change an argument may depend on those before them.
  if (ir::changes_inputs(marking_.written())) return std::nullopt;
  std::optional<std::vector<ir::Coordinates>> cells;
  for (std::size_t rank = 0; !cells && route.at(rank) != nullptr; ++rank) {
    Candidate& candidate = *route.at(rank);
    if (candidate.why_unusable()) continue;
    try {
      const Compiled& compiled = compilations_.on(*candidate.device(), 1, [&](std::size_t) {
        const std::scoped_lock lock(compiling_);
        return candidate.device()->compile(marking_);
      });
      if (compiled.program) cells = marked_cells(*compiled.program, candidate.device(), call);
    } catch (const BackendError& error) {
      log_info("{} does not find the cells that print: {}", candidate.name(), error.what());
      if (error.status == POLYKERN_INVALID) break;
    } catch (const ir::CellFailure&) {
      break;
    }
  }
  return cells;
}

void Printer::print(const KernelSource& source, Call& call, const Route& route, double operations) {
  if (call.cells.count() == 0) return;
  const auto cells = operations > kMostOperationsInterpreted ? find_cells(call, route) : std::nullopt;
  Rehearsal rehearsal(marking_.written(), call);
  ir::Log log(formats_);
  rehearsal.arguments.inputs.push_back(log.as_input());
  try {
    if (cells) ir::interpret_cells(logging_.written(), rehearsal.arguments, *cells);
    if (!cells) ir::interpret(logging_.written(), rehearsal.arguments, {});
  } catch (const ir::CellFailure&) {
    if (!log.has_overflowed()) {
      write_lines(log, source, call);
      throw;
    }
  }
  write_lines(log, source, call);
}

}  // namespace polykern::core
