#include "backends/glsl/body.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

#include "backends/common/errors.hpp"
#include "backends/glsl/expressions.hpp"
#include "ir/emit/emitter.hpp"
#include "ir/features.hpp"

namespace polykern::glsl {
namespace {

using ir::Instruction;
using ir::Op;
using ir::OperandTexts;

class GlslEmitter : public ir::Emitter {
 public:
  GlslEmitter(const ir::Kernel& kernel, Flavor& flavor) : Emitter(kernel), flavor_(flavor) {}

  std::string run() && {
    for (std::size_t index = 0; const ir::Slot& slot : kernel().slots) {
      if (!slot.table.empty()) {
        line("{0} s{1}[{2}] = {0}[]({3});", type_name(slot.type), index, slot.length, table_of(slot));
      } else if (!slot.shared) {
        declare_slot(index);
      }
      ++index;
    }
    write_region(kernel().body);
    return take_text();
  }

 protected:
  [[nodiscard]] std::string literal(ir::Constant constant) const override { return glsl::literal(constant); }

  [[nodiscard]] std::string declared(ir::Type type) const override {
    return std::string(is_float(type) ? "precise " : "").append(type_name(type));
  }

  std::string expression(const Instruction& instruction, const OperandTexts& operands) override {
    if (operands.empty()) return flavor_.parameter(instruction);
    if (instruction.op != Op::fetch) return glsl::expression(instruction, operands);
    std::string element = flavor_.fetch(instruction.input(), operands[0]);
    if (operands[1] == "true") return element;
    return fmt::format("{} ? {} : {}", operands[1], element, literal({instruction.result.type, 0}));
  }

  /// GLSL rejects a constant index beyond the array even in code that never runs.
  std::string subscript(const Instruction& access) override {
    const Instruction& index = definition(access.operands[0]);
    const bool beyond = index.op == Op::constant && index.constant().bits >= kernel().slots[access.slot()].length;
    return beyond ? "0" : name(index.result);
  }

  void write(const Instruction& instruction, const OperandTexts& operands) override {
    const bool shared = instruction.names(ir::Names::slot) && kernel().slots[instruction.slot()].shared;
    if (shared || instruction.is(ir::Trait::scheduled)) {
      return write_scheduled(instruction, flavor_.scheduled(instruction, operands));
    }
    switch (instruction.op) {
      case Op::put: return line("{}", flavor_.put(instruction.output(), operands[0], operands[1]));
      case Op::atomic_at: return write_atomic(instruction, operands);
      case Op::fail: return line("{}", flavor_.fail(instruction.failure()));
      case Op::for_: return write_counted_loop(instruction, operands[0], operands[1]);
      default: return Emitter::write(instruction, operands);
    }
  }

 private:
  void write_scheduled(const Instruction& instruction, const std::string& text) {
    const ir::Value result = instruction.result;
    if (!result) return line("{}{}", text, instruction.op == Op::atomic_shared ? ";" : "");
    if (instruction.op == Op::part) return alias(result, text);
    if (!instruction.is(ir::Trait::wide)) return define(result, text);
    line("{} {} = {};", vector_name(result.type, instruction.width()), name(result), text);
  }

  void write_atomic(const Instruction& atomic, const OperandTexts& operands) {
    const ir::Value old = atomic.result;
    if (old) define(old, literal({old.type, 0}));
    line("if ({}) {}{};", operands[1], old ? name(old) + " = " : "", flavor_.atomic(atomic, operands));
  }

  void write_counted_loop(const Instruction& loop, const std::string& begin, const std::string& end) {
    const std::string& counter = name(loop.result);
    const bool rising = loop.step() > 0;
    std::string next = fmt::format("{} + {}", counter, literal(ir::Constant::of_integer(ir::Type::i32, loop.step())));
    if (last_step_may_overflow(loop)) {
      next = fmt::format("uint({} - {}) > {}u ? {} : {}", rising ? end : counter, rising ? counter : end,
                         std::abs(loop.step()), next, end);
    }
    write_nested(fmt::format("{5}for (int {0} = {1}; {0} {2} {3}; {0} = {4})", counter, begin, rising ? '<' : '>', end,
                             next, runs_over_tile(loop) ? "[[unroll]] " : ""),
                 loop.regions[0]);
  }

  /// A short loop over a tile in shared memory. Unrolled, its loads move ahead of the arithmetic.
  [[nodiscard]] bool runs_over_tile(const Instruction& loop) const {
    constexpr std::int64_t kMostInstructions = 2500;
    const Instruction& end = definition(loop.operands[1]);
    bool loads = false;
    std::int64_t computing = 0;
    for (const Instruction& instruction : loop.regions[0]) {
      if (instruction.op == Op::barrier || !instruction.regions.empty()) return false;
      loads = loads || instruction.op == Op::load_wide;
      computing += info(instruction.op).typing == ir::Typing::special ? 0 : 1;
    }
    return loads && end.op == Op::constant && end.constant().integer() * computing <= kMostInstructions;
  }

  [[nodiscard]] bool last_step_may_overflow(const Instruction& loop) const {
    if (std::abs(loop.step()) == 1) return false;
    const Instruction& end = definition(loop.operands[1]);
    return end.op != Op::constant || !std::in_range<std::int32_t>(end.constant().integer() + loop.step());
  }

  Flavor& flavor_;
};

}  // namespace

std::string Flavor::atomic(const ir::Instruction& /*instruction*/, const OperandTexts& /*operands*/) {
  backend::decline("a fragment shader cannot change an argument");
}

std::string Flavor::scheduled(const ir::Instruction& instruction, const OperandTexts& /*operands*/) {
  backend::decline("this kind of shader has no {}", info(instruction.op).name);
}

std::string native_functions(const ir::Kernel& kernel) {
  return features_of(kernel).native ? kernel.native_source + "\n" : "";
}

std::string write_body(const ir::Kernel& kernel, Flavor& flavor) { return GlslEmitter(kernel, flavor).run(); }

}  // namespace polykern::glsl
