// What all parts of lowering share.
#pragma once

#include "ir/frontend/random.hpp"
#include "ir/js/lower/arrays.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {

struct LoweringContext {
  LoweringContext(const Kernel& outline, Facts& known)
      : builder(outline), operators(builder), arrays(builder, operators, known), facts(known) {}

  /// A mistake in what is being lowered.
  [[nodiscard]] Problem problem(const std::string& what, const std::string& hint = {}) const {
    return {builder.position(), what, hint};
  }

  Builder builder;
  Operators operators;
  Arrays arrays;
  Facts& facts;
  RandomStream random{builder};
};

}  // namespace polykern::ir::js
