// Tells when the statics of another project's library are about to be destroyed.
#pragma once

#include <atomic>

namespace polykern::host {

/// `exit` destroys statics in the reverse order of their making. So a library that is loaded on demand, as a driver or
/// LLVM is, has gone by the time that the destructors of the program's older statics run, and those may still call us.
///
/// Our own statics need no such care: a binary that is linked with `--wrap=__cxa_atexit` never destroys them.
class ExitWatch {
 public:
  using Handler = void (*)();

  constexpr explicit ExitWatch(Handler handler) : handler_(handler) {}

  /// Has the handler run at the exit before all that is registered so far, and so perhaps several times. It is called
  /// after work in which the library may have made a static.
  void renew();

 private:
  /// A handler cannot be taken back, and takes memory. By then a library has long made its statics.
  static constexpr unsigned kMaxRenewals = 1024;

  Handler handler_;
  std::atomic<unsigned> renewals_ = 0;
};

}  // namespace polykern::host
