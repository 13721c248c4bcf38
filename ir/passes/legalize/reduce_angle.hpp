// Takes the whole quarter turns out of an angle, for the trigonometric functions.
#pragma once

#include "ir/term.hpp"

namespace polykern::ir {

struct ReducedAngle {
  Term quarters;  ///< An i32, of which the low two bits count.
  Term rest;      ///< About -pi/4 to pi/4; NaN if the angle is not finite.
};

/// An f64 rest keeps nearly all its digits, whatever the angle. An f32 one is good for angles up to 1e4.
ReducedAngle reduce_angle(Term angle);

}  // namespace polykern::ir
