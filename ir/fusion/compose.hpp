// Inlining: computes a stage's cells where another would read them, so that the tensor between them never exists.
//
//   t1 = emit (mul (read t0[x]), 2)
//   t2 = emit (add (read t1[x]), 1)      =>      t2 = emit (add (mul (read t0[x]), 2), 1)
#pragma once

#include "ir/program/program.hpp"
#include "ir/term.hpp"

namespace polykern::ir {

/// One stage, in the program's ids, with the program's inputs and outputs. The stages that make those have one grid.
/// Their cells are computed once, and so are those of each stage on that grid that is only read cell by cell. Any other
/// is computed at each read, and must then have no local arrays.
Stage compose(const Program& program);

/// What a tensor that is never stored would have given back for this value.
Term as_stored(Term value, Element element);

}  // namespace polykern::ir
