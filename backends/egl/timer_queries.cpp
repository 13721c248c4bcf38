#include "backends/egl/timer_queries.hpp"

namespace polykern::egl {
namespace {

/// Whether the clock has jumped, as when the GPU slept, since this was last asked.
bool was_disjoint(const Current& gl) { return gl.integer(GL_GPU_DISJOINT_EXT) != 0; }

}  // namespace

bool TimerQueries::work(const Current& gl, const Limits& limits) {
  // llvmpipe says 1 ns for any dispatch. Waiting costs such a driver little.
  if (gl.context().info().kind == POLYKERN_SOFTWARE_GPU) return false;
  if (!limits.extensions.contains("GL_EXT_disjoint_timer_query")) return false;
  GLint bits = 0;
  gl->GetQueryivEXT(GL_TIME_ELAPSED_EXT, GL_QUERY_COUNTER_BITS_EXT, &bits);
  gl.check("asking for timers");
  return bits > 0;
}

void TimerQueries::measure(const Current& gl, std::shared_ptr<backend::Timer> timer, const Command& command) {
  if (queries_.empty()) was_disjoint(gl);
  GLuint& query = queries_.emplace_back(0, std::move(timer)).first;
  gl->GenQueriesEXT(1, &query);
  gl->BeginQueryEXT(GL_TIME_ELAPSED_EXT, query);
  command(gl);
  gl->EndQueryEXT(GL_TIME_ELAPSED_EXT);
}

void TimerQueries::collect(const Current& gl) {
  if (queries_.empty()) return;
  const bool disjoint = was_disjoint(gl);
  for (const auto& [query, timer] : std::exchange(queries_, {})) {
    GLuint64 nanoseconds = 0;
    gl->GetQueryObjectui64vEXT(query, GL_QUERY_RESULT_EXT, &nanoseconds);
    gl->DeleteQueriesEXT(1, &query);
    disjoint ? timer->spoil() : timer->add(1e-9 * static_cast<double>(nanoseconds));
  }
}

}  // namespace polykern::egl
