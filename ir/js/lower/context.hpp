// What all parts of lowering share.
#pragma once

#include "ir/frontend/random.hpp"
#include "ir/js/lower/arrays.hpp"
#include "ir/js/lower/flat_reads.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {

struct LoweringContext {
  LoweringContext(const Kernel& outline, Facts& known, bool gpu_js)
      : builder(outline),
        operators(builder),
        arrays(builder, operators, known),
        flat(builder, operators, arrays, known, gpu_js),
        facts(known) {}

  /// A mistake in what is being lowered.
  [[nodiscard]] Problem problem(const std::string& what, const std::string& hint = {}) const {
    return {builder.position(), what, hint};
  }

  Builder builder;
  Operators operators;
  Arrays arrays;
  FlatReads flat;
  Facts& facts;
  RandomStream random{builder};
};

}  // namespace polykern::ir::js
