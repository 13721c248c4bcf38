// What the front end and the simplifying passes make of a kernel. The conformance cases hold both to its meaning.
#pragma once

#include <string>

#include "ir/js/program.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::ir {

/// For 100 x 100 cells, with `a` a 100 x 100 tensor and `n` a whole number from 1 to 1000.
inline Kernel simplified(const std::string& body) {
  const Bounds side = Bounds::exactly(100);
  const Signature signature{.grid = {side, side, Bounds::exactly(1)},
                            .arguments = {TensorType{{Element::f32, {side, side}}}, Scalar{Type::i32, {1, 1000}}}};
  return simplify(js::Program({"function (a, n) { const {x, y} = this.thread; " + body + " }"}).compile(signature));
}

template <typename Test>
int count_if(const Kernel& kernel, Test test) {
  int found = 0;
  walk(kernel.body, [&](const Instruction& instruction) { found += test(instruction) ? 1 : 0; });
  return found;
}

inline int count(const Kernel& kernel, Op op) {
  return count_if(kernel, [&](const Instruction& instruction) { return instruction.op == op; });
}

}  // namespace polykern::ir
