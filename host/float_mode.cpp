#include "host/float_mode.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace polykern::host {
namespace {

// On x86-64, setting a mode is slow even if it changes nothing. Elsewhere the C library looks first.
#ifdef __x86_64__
bool is_known_default(const femode_t& mode) {
  constexpr unsigned kSseFlags = 0x3F;
  return mode.__control_word == 0x37F && (mode.__mxcsr & ~kSseFlags) == 0x1F80;
}

/// SSE has a flag for subnormal operands, which C does not know. This also spares the slow `feclearexcept`.
void restore_vector_flags(const femode_t& mode) {
  if (_mm_getcsr() != mode.__mxcsr) _mm_setcsr(mode.__mxcsr);
}
#else
bool is_known_default(const femode_t& /*mode*/) { return false; }
void restore_vector_flags(const femode_t& /*mode*/) {}
#endif

}  // namespace

DefaultFloatMode::DefaultFloatMode() noexcept : flags_(std::fetestexcept(FE_ALL_EXCEPT)) {
  fegetmode(&mode_);
  if (!is_known_default(mode_)) fesetmode(FE_DFL_MODE);
}

DefaultFloatMode::~DefaultFloatMode() {
  restore_vector_flags(mode_);
  if (const int flags = std::fetestexcept(FE_ALL_EXCEPT); flags != flags_) {
    std::feclearexcept(flags & ~flags_);
    fesetexcept(flags_ & ~flags);
  }
  if (!is_known_default(mode_)) fesetmode(&mode_);
}

}  // namespace polykern::host
