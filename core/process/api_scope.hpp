// Keeps the state of the program's thread out of the library's work, and the other way round.
#pragma once

#include <clocale>
#include <optional>

#include "core/process/fork.hpp"
#include "host/float_mode.hpp"

namespace polykern::core {

/// Every public function that computes, prints or locks starts with one. While it lives, the thread has the default
/// floating-point mode and the C locale, and no other thread forks. They nest, and an inner one costs next to nothing.
class ApiScope {
 public:
  /// The name outlives the program's handles. By default it is that of the function which opens the scope.
  explicit ApiScope(const char* name = __builtin_FUNCTION()) noexcept;
  ~ApiScope();

  /// That of the innermost scope which the program itself opened; null outside any.
  static const char* current_name();

 private:
  friend class CallbackScope;

  void enter() const noexcept;
  void leave() const noexcept;

  const char* name_;
  ForkGuard fork_guard_;
  // These two are set in the outermost scope alone. They are mutable because a callback leaves and enters it.
  mutable std::optional<host::DefaultFloatMode> float_mode_;
  mutable locale_t programs_locale_ = nullptr;
};

/// Gives the thread back to the program while it lives, for a function of the program's own. No lock may be held.
class CallbackScope {
 public:
  CallbackScope() noexcept;
  ~CallbackScope();

 private:
  ForkGuard::Suspension suspension_;
  const ApiScope* left_;
};

}  // namespace polykern::core
