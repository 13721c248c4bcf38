// Where a cell's 8- or 16-bit components fill whole 32-bit words, as a pixel's do, makes the output one of such words,
// lowest byte first. The bytes in memory stay the same, and no two cells write to one word.
//
//   emit 0.0, %0      =>      emit 0.0, (bit_or (bit_and %0, 65535), (shl (bit_and %1, 65535), 16))
//   emit 0.1, %1
#include "backends/gpu/lower/passes.hpp"

#include <map>
#include <utility>

#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// How many of an output's elements go into one; 1 if it stays as it is.
std::uint32_t packing(const Output& output) {
  const auto per_word = static_cast<std::uint32_t>(4 / size_of(output.element));
  return per_word > 1 && output.components() % per_word == 0 ? per_word : 1;
}

class OutputPacker : public Rewriter {
 public:
  explicit OutputPacker(const Kernel& kernel) : Rewriter(kernel) {
    for (Output& output : builder().outline().outputs) {
      if (packing(output) > 1) output = {Element::i32, {output.components() / packing(output)}, output.interleaved};
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    const std::uint32_t parts = instruction.op == Op::emit ? packing(source().outputs[instruction.output()]) : 1;
    if (parts == 1) return copy(instruction);
    const std::uint32_t component = instruction.component();
    const std::uint32_t width = 32 / parts;
    const Term value{.builder = &builder(), .value = mapped(instruction.operands[0])};
    const Term placed = (value & ((1U << width) - 1)) << (component % parts * width);

    Word& word = words_[{instruction.output(), component / parts}];
    word.bits = word.bits ? (value.with(word.bits) | placed).value : placed.value;
    if (++word.parts == parts) builder().emit(instruction.output(), component / parts, word.bits);
  }

 private:
  struct Word {
    Value bits{};
    std::uint32_t parts = 0;
  };

  std::map<std::pair<std::uint32_t, std::uint32_t>, Word> words_;
};

}  // namespace

Kernel pack_outputs(const Kernel& kernel) { return OutputPacker(kernel).run(); }

}  // namespace polykern::gpu
