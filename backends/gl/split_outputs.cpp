// For a target that writes channels of texels: makes each component an output of its own, in order. An integer becomes
// a u32 that holds the element's bits.
//
//   out0: i8[2]               out0: u32[], out1: u32[]
//   emit 0.1, %0      =>      emit 1.0, (bit_and (convert u32 %0), 255)
#include "backends/gl/passes.hpp"

#include <cmath>

#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::gl {

using namespace ir;

namespace {

class OutputSplitter : public Rewriter {
 public:
  explicit OutputSplitter(const Kernel& kernel) : Rewriter(kernel) {
    std::vector<Output>& outputs = builder().outline().outputs;
    outputs.clear();
    for (const Output& output : kernel.outputs) {
      firsts_.push_back(static_cast<std::uint32_t>(outputs.size()));
      const Element element = is_integer(value_type(output.element)) ? Element::u32 : output.element;
      outputs.insert(outputs.end(), output.components(), Output{element});
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op != Op::emit) return copy(instruction);
    Term value = term(builder(), mapped(instruction.operands[0]));
    const auto bits = static_cast<int>(8 * size_of(source().outputs[instruction.output()].element));
    if (is_integer(value.type())) value = value.to(Type::u32) & (std::ldexp(1, bits) - 1);
    builder().emit(firsts_[instruction.output()] + instruction.component(), 0, value.value);
  }

 private:
  std::vector<std::uint32_t> firsts_;
};

}  // namespace

Kernel split_outputs(const Kernel& kernel) { return OutputSplitter(kernel).run(); }

}  // namespace polykern::gl
