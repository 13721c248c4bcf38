// Takes the whole quarter turns out of an angle, for the trigonometric functions.
#pragma once

#include "ir/term.hpp"

namespace polykern::ir {

struct ReducedAngle {
  Term quarters;  ///< An i32, of which the low two bits count.
  Term rest;      ///< About -pi/4 to pi/4; NaN if the angle is not finite.
};

/// The rest keeps nearly all its digits, whatever the angle. A branch spares modest angles the work that others need.
ReducedAngle reduce_angle(Term angle);

/// The same, with no branch, for an angle of at most `largest_modest_angle` in magnitude.
ReducedAngle reduce_modest_angle(Term angle);
double largest_modest_angle(Type type, Fma fma);

}  // namespace polykern::ir
