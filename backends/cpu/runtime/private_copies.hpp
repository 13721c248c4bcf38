// Spares the atomics of a launch their locks. A thread that runs the launch alone needs none. Otherwise each thread
// gets a copy of its own of an input that only accumulates, and at the end the copies are joined into the input.
#pragma once

#include <cstdint>
#include <list>
#include <mutex>
#include <vector>

#include "backends/cpu/runtime/buffer.hpp"
#include "backends/cpu/runtime/routines.hpp"
#include "backends/cpu/runtime/threads/workers.hpp"

namespace polykern::cpu {

class PrivateCopies {
 public:
  /// For a launch that so many threads share. The call must outlive it.
  PrivateCopies(const LaunchPlan& plan, const PreparedLaunch& call, int threads);

  /// What a thread's routines take in place of `PreparedLaunch::words`. Each thread asks once.
  const std::uint64_t* words_for_thread();
  /// Once all cells have run.
  void join(Workers& workers);

 private:
  struct Target {
    std::uint32_t input = 0;
    ir::Element element{};
    ir::Op op{};
    std::size_t count = 0;
  };
  struct ThreadCopies {
    std::vector<std::uint64_t> words{};
    std::vector<Memory> memory{};  ///< For each target.
  };

  [[nodiscard]] ThreadCopies make_copies() const;

  const PreparedLaunch& call_;
  std::vector<std::uint64_t> common_;  ///< The words without any copies; empty if they are the call's.
  std::vector<Target> targets_;
  std::mutex mutex_;
  std::list<ThreadCopies> copies_;
};

}  // namespace polykern::cpu
