// Prints the lines of a kernel's `console.log` or `print`. The interpreter runs the cells that print before the call
// itself does, so the lines are the same on every backend, and come once however often the call is tried.
#pragma once

#include <mutex>

#include "core/device/kernel_code.hpp"
#include "core/device/placement.hpp"
#include "core/kernel/call.hpp"
#include "core/kernel/compilations.hpp"
#include "ir/frontend/printing.hpp"

namespace polykern::core {

/// For one variant. Safe to use from several threads.
class Printer {
 public:
  /// `softens` is as for `KernelCode`. Throws `InvalidError`.
  Printer(ir::PrintingKernel printing, bool softens);

  /// Changes no tensor. `operations` is the work of the whole call. If a cell fails, it prints the lines up to there,
  /// and throws the `ir::CellFailure`.
  void print(const KernelSource& source, Call& call, const Route& route, double operations);

 private:
  /// The first cells that print, as a device finds them; nothing if none can.
  std::optional<std::vector<ir::Coordinates>> find_cells(Call& call, const Route& route);

  std::vector<ir::LineFormat> formats_;
  KernelCode logging_;
  std::mutex compiling_;
  KernelCode marking_;
  Compilations compilations_;
};

}  // namespace polykern::core
