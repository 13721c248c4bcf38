// Ready-made operations on tensors: those of NumPy and of weblas.
//
// Each runs on the `Device` that its first tensor came from, as a kernel would, and gives a new tensor. A mistake in
// the shapes or the options throws `InvalidError`. An axis counts from the outermost, or if negative from the
// innermost. Empty tensors, NaN and ties behave as in NumPy.
#pragma once

#include <polykern/operations/arrays.hpp>
#include <polykern/operations/elementwise.hpp>
#include <polykern/operations/fourier.hpp>
#include <polykern/operations/joining.hpp>
#include <polykern/operations/layout.hpp>
#include <polykern/operations/like.hpp>
#include <polykern/operations/linear.hpp>
#include <polykern/operations/reductions.hpp>
#include <polykern/operations/views.hpp>
#include <polykern/operations/windows.hpp>
