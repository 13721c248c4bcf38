// Times dispatches by the device's own clock, through GL_EXT_disjoint_timer_query.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "backends/egl/context.hpp"
#include "backends/egl/limits.hpp"

namespace polykern::egl {

/// The context's lock guards it, and the queries that are left die with the context.
class TimerQueries {
 public:
  /// Whether the driver has them, and the options allow them.
  static bool work(const Current& gl, const Limits& limits);

  void measure(const Current& gl, std::shared_ptr<backend::Timer> timer, const Command& command);
  /// After all commands have finished: adds each one's time to its timer.
  void collect(const Current& gl);

 private:
  std::vector<std::pair<GLuint, std::shared_ptr<backend::Timer>>> queries_;
};

}  // namespace polykern::egl
