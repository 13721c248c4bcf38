#include "core/process/fork.hpp"

#include <pthread.h>
#include <sys/random.h>
#include <unistd.h>

#include <atomic>
#include <utility>

namespace polykern::core {
namespace {

/// Guards share the lock, and a fork has it alone. It prefers the fork, which busy threads would otherwise starve.
constexpr pthread_rwlock_t kUnlocked = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t fork_lock = kUnlocked;
thread_local unsigned guard_depth = 0;
/// The handlers are registered several times, and the outermost pair does the locking.
thread_local unsigned handler_depth = 0;

/// A handler cannot be taken back, and takes memory. By then every driver has long been loaded.
constexpr unsigned kMaxRegistrations = 64;
std::atomic<unsigned> gpu_notes = 0;
bool inherited = false;
std::uint64_t salt = 0;

// A thread that forks under a guard, as a driver may, cannot wait for the others: they may be waiting for it.
void before_fork() {
  if (guard_depth == 0 && handler_depth++ == 0) pthread_rwlock_wrlock(&fork_lock);
}

void in_parent() {
  if (guard_depth == 0 && --handler_depth == 0) pthread_rwlock_unlock(&fork_lock);
}

void in_child() {
  handler_depth = 0;
  fork_lock = kUnlocked;
  if (guard_depth > 0) pthread_rwlock_rdlock(&fork_lock);
  inherited = gpu_notes > 0;
  if (getrandom(&salt, sizeof salt, GRND_NONBLOCK) < 0) salt = (salt << 22U) + static_cast<std::uint64_t>(getpid());
}

[[gnu::constructor]] void watch_for_forks() { pthread_atfork(before_fork, in_parent, in_child); }

}  // namespace

ForkGuard::ForkGuard() noexcept {
  if (guard_depth++ == 0) pthread_rwlock_rdlock(&fork_lock);
}

ForkGuard::~ForkGuard() {
  if (--guard_depth == 0) pthread_rwlock_unlock(&fork_lock);
}

bool ForkGuard::held() { return guard_depth > 0; }

ForkGuard::Suspension::Suspension() noexcept : depth_(std::exchange(guard_depth, 0)) {
  if (depth_ > 0) pthread_rwlock_unlock(&fork_lock);
}

ForkGuard::Suspension::~Suspension() {
  if (depth_ > 0) pthread_rwlock_rdlock(&fork_lock);
  guard_depth = depth_;
}

void note_gpu_driver() {
  if (gpu_notes >= kMaxRegistrations) return;
  ++gpu_notes;
  // The latest handler runs first. Ours must wait for the calls in progress before a driver's own locks that driver.
  watch_for_forks();
}

bool inherited_gpu_driver() { return inherited; }

std::uint64_t fork_salt() { return salt; }

}  // namespace polykern::core
