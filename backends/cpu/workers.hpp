// Spreads a launch over the cores.
#pragma once

#include <cstdint>
#include <memory>

#include "backends/cpu/jit.hpp"
#include "backends/cpu/plan.hpp"

namespace polykern::cpu {

class Workers {
 public:
  /// With 0 threads, there is one for each core that the process may use.
  explicit Workers(int threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] int threads() const;
  /// Runs every cell of a grid, and gives the failures as `Entry` does. A short launch stays on the caller's thread.
  std::uint32_t run(const Plan& plan, const Routine& code, ir::Coordinates grid, const std::uint64_t* arguments);

 private:
  struct Arena;
  std::unique_ptr<Arena> arena_;
};

}  // namespace polykern::cpu
