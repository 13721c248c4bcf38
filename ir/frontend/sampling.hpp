// Reads that continue an array beyond its ends, and between its elements.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "ir/term.hpp"

namespace polykern::ir {

/// What lies beyond the ends of `a b c`.
enum class Edge : std::uint8_t {
  zero,     ///< `0 0 | a b c | 0 0`
  clamp,    ///< `a a | a b c | c c`, NumPy's "edge".
  mirror,   ///< `b a | a b c | c b`, NumPy's "symmetric".
  reflect,  ///< `c b | a b c | b a`, NumPy's "reflect".
  wrap,     ///< `b c | a b c | a b`
};

/// The i32 index of the element that stands at an i32 `index`, on an axis of an i32 `length`. It is in range unless the
/// axis is empty, or the edge is `zero`. With another edge, the index may be any integer.
Term edge_index(Edge edge, Term index, Term length);

/// How one axis of an input is read.
struct Sampling {
  Edge edge = Edge::zero;
  bool linear = false;    ///< A position between two elements gives a blend of them.
  bool from_end = false;  ///< Position 0 is the last element, as it is for an image's rows.

  bool operator==(const Sampling&) const = default;
};

/// The index to read for a whole position: an i32 for an integer as `edge_index` takes it, and a number for a number.
/// It is out of range for NaN, and for an infinity that is not clamped.
Term sampled_index(Sampling sampling, Term position, Term length);

/// A place on one axis. It is a float or a number if the sampling is linear, and otherwise a `sampled_index`.
struct SamplePoint {
  Sampling sampling;
  Term position;
  Term length;
};

/// Blends the elements around a point, which `read` gives as floats. At a whole position the neighbours do not count,
/// whatever they hold. Where `sampled_index` finds no element on an axis that repeats, or for NaN, the result is NaN.
Term interpolate(std::span<const SamplePoint> point, const std::function<Term(const std::vector<Value>&)>& read);

}  // namespace polykern::ir
