// A counted loop's iterations, numbered from 0 in u32, for the passes that cut a loop into pieces.
#pragma once

#include <functional>

#include "ir/term.hpp"

namespace polykern::ir {

class Iterations {
 public:
  /// `begin` and `end` are the loop's operands in the kernel that is being built.
  Iterations(Builder& builder, Value begin, Value end, std::int64_t step);

  [[nodiscard]] Term count() const { return count_; }
  /// The counter's value `later` iterations after this one.
  [[nodiscard]] Value counter(Term iteration, std::uint32_t later = 0) const;

 private:
  Term begin_;
  std::int64_t step_;
  Term count_;
};

/// A loop from 0 up to a u32 that is below 2^31. It builds nothing if that is the constant 0.
void repeat(Term times, const std::function<void(Term iteration, Label)>& body);

/// Whether a `for_` has no `break_` or `continue_` of its own, so that its body can be written out several times.
bool runs_straight(const Instruction& loop);

/// Whether a region holds a loop, at any depth.
bool has_loops(const Region& region);

}  // namespace polykern::ir
