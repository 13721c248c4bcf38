#include "backends/gl/split_outputs.hpp"

#include <cmath>

#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::gl {

using namespace ir;

namespace {

class Splitter : public Rewriter {
 public:
  explicit Splitter(const Kernel& kernel) : Rewriter(kernel) {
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
    Term value{.builder = &builder(), .value = mapped(instruction.operands[0])};
    const auto bits = static_cast<int>(8 * size_of(source().outputs[instruction.output()].element));
    if (is_integer(value.type())) value = value.to(Type::u32) & (std::ldexp(1, bits) - 1);
    builder().emit(firsts_[instruction.output()] + instruction.component(), 0, value.value);
  }

 private:
  std::vector<std::uint32_t> firsts_;
};

}  // namespace

Kernel split_outputs(const Kernel& kernel) { return Splitter(kernel).run(); }

}  // namespace polykern::gl
