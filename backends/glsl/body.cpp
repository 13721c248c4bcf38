#include "backends/glsl/body.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <iterator>
#include <utility>

#include "backends/glsl/expressions.hpp"
#include "ir/features.hpp"

namespace polykern::glsl {
namespace {

using ir::Instruction;
using ir::Op;

std::string declared(ir::Type type) { return fmt::format("{}{}", is_float(type) ? "precise " : "", type_name(type)); }

class BodyWriter {
 public:
  BodyWriter(const ir::Kernel& kernel, Flavour& flavour)
      : kernel_(kernel), flavour_(flavour), definitions_(definitions(kernel)), names_(kernel.value_count) {
    for (std::size_t index = 0; index < kernel.slots.size(); ++index) declare(index, kernel.slots[index]);
    write(kernel.body);
  }

  std::string text() && { return std::move(text_); }

 private:
  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_.append(2 * depth_, ' ');
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
  }

  void declare(std::size_t index, const ir::Slot& slot) {
    if (slot.shared) return;
    if (slot.length == 0) {
      line("{} s{} = {};", declared(slot.type), index, literal({slot.type, 0}));
    } else if (slot.table.empty()) {
      line("{} s{}[{}];", declared(slot.type), index, slot.length);
    } else {
      std::vector<std::string> elements;
      elements.reserve(slot.table.size());
      for (const std::uint64_t bits : slot.table) elements.push_back(literal({slot.type, bits}));
      line("{0} s{1}[{2}] = {0}[]({3});", type_name(slot.type), index, slot.length, fmt::join(elements, ", "));
    }
  }

  void write(const ir::Region& region) {
    for (const Instruction& instruction : region) {
      std::vector<std::string> operands;
      operands.reserve(instruction.operands.size());
      for (const ir::Value operand : instruction.operands) operands.push_back(names_[operand.id]);
      if (instruction.result) names_[instruction.result.id] = fmt::format("v{}", instruction.result.id);
      write(instruction, operands);
    }
  }

  void write(const Instruction& instruction, const std::vector<std::string>& operands) {
    const ir::Value result = instruction.result;
    const bool in_slot = instruction.op == Op::load || instruction.op == Op::store;
    if (in_slot ? kernel_.slots[instruction.target].shared : instruction.op >= Op::group) {
      return write_scheduled(instruction, flavour_.scheduled(instruction, operands));
    }
    switch (instruction.op) {
      case Op::constant: names_[result.id] = literal(instruction.constant()); break;
      case Op::cell:
      case Op::grid:
      case Op::length:
      case Op::scalar: define(result, flavour_.parameter(instruction)); break;
      case Op::load: define(result, place(instruction, operands, 0)); break;
      case Op::store: line("{} = {};", place(instruction, operands, 1), operands.back()); break;
      case Op::fetch: define(result, fetch(instruction, operands)); break;
      case Op::put: line("{}", flavour_.put(instruction.target, operands[0], operands[1])); break;
      case Op::atomic_at: write_atomic(instruction, operands); break;
      case Op::fail: line("{}", flavour_.fail(static_cast<ir::Failure>(instruction.target))); break;
      case Op::native:
        define(result, fmt::format("native_{}({})", instruction.target, fmt::join(operands, ", ")));
        break;
      case Op::if_: write_branch(instruction, operands[0]); break;
      case Op::for_: write_counted_loop(instruction, operands[0], operands[1]); break;
      case Op::loop: write_nested("for (;;)", instruction.regions[0]); break;
      case Op::break_: line("break;"); break;
      case Op::continue_: line("continue;"); break;
      default: define(result, expression(instruction, operands));
    }
  }

  void write_scheduled(const Instruction& instruction, const std::string& text) {
    const ir::Value result = instruction.result;
    if (instruction.op == Op::fetch_wide || instruction.op == Op::load_wide) {
      line("{} {} = {};", vector_name(result.type, instruction.immediate), names_[result.id], text);
    } else if (instruction.op == Op::part) {
      names_[result.id] = text;
    } else if (result) {
      define(result, text);
    } else {
      line("{}", text);
    }
  }

  void write_atomic(const Instruction& atomic, const std::vector<std::string>& operands) {
    const ir::Value old = atomic.result;
    if (old) define(old, literal({old.type, 0}));
    line("if ({}) {}{};", operands[1], old ? names_[old.id] + " = " : "", flavour_.atomic(atomic, operands));
  }

  void define(ir::Value value, const std::string& text) {
    line("{} {} = {};", declared(value.type), names_[value.id], text);
  }

  /// An index is in range wherever the access runs. But a driver that unrolls a loop also meets the turns that never
  /// do, and NVIDIA's GL compiler crashes on an index beyond the array.
  [[nodiscard]] std::string place(const Instruction& access, const std::vector<std::string>& operands,
                                  std::size_t values) const {
    if (operands.size() == values) return fmt::format("s{}", access.target);
    const std::uint32_t last = kernel_.slots[access.target].length - 1;
    const Instruction& index = *definitions_[access.operands[0].id];
    if (index.op == Op::constant && index.immediate <= last) return fmt::format("s{}[{}]", access.target, operands[0]);
    return fmt::format("s{}[min(uint({}), {}u)]", access.target, operands[0], last);
  }

  std::string fetch(const Instruction& instruction, const std::vector<std::string>& operands) {
    std::string element = flavour_.fetch(instruction.target, operands[0]);
    if (operands[1] == "true") return element;
    return fmt::format("{} ? {} : {}", operands[1], element, literal({instruction.result.type, 0}));
  }

  void write_nested(const std::string& head, const ir::Region& region) {
    line("{} {{", head);
    ++depth_;
    write(region);
    --depth_;
    line("}}");
  }

  void write_branch(const Instruction& branch, const std::string& condition) {
    write_nested(fmt::format("if ({})", condition), branch.regions[0]);
    if (!branch.regions[1].empty()) write_nested("else", branch.regions[1]);
  }

  void write_counted_loop(const Instruction& loop, const std::string& begin, const std::string& end) {
    const std::string counter = names_[loop.result.id];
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
    const Instruction& end = *definitions_[loop.operands[1].id];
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
    const Instruction& end = *definitions_[loop.operands[1].id];
    return end.op != Op::constant || !std::in_range<std::int32_t>(end.constant().integer() + loop.step());
  }

  const ir::Kernel& kernel_;
  Flavour& flavour_;
  std::vector<const Instruction*> definitions_;
  std::vector<std::string> names_;
  std::string text_;
  std::size_t depth_ = 1;
};

}  // namespace

std::string Flavour::atomic(const ir::Instruction& /*instruction*/, const std::vector<std::string>& /*operands*/) {
  throw Unsupported("a fragment shader cannot change an argument");
}

std::string Flavour::scheduled(const ir::Instruction& instruction, const std::vector<std::string>& /*operands*/) {
  throw Unsupported(fmt::format("this kind of shader has no {}", info(instruction.op).name));
}

std::string native_functions(const ir::Kernel& kernel) {
  return features_of(kernel).native ? kernel.native_source + "\n" : "";
}

std::string write_body(const ir::Kernel& kernel, Flavour& flavour) { return BodyWriter(kernel, flavour).text(); }

}  // namespace polykern::glsl
