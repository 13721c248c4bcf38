#include "ir/print.hpp"

#include <fmt/ranges.h>

#include <span>

#include "ir/atomics.hpp"

namespace polykern::ir {
namespace {

std::string text_of(Bounds bounds) {
  return bounds.fixed() ? fmt::to_string(bounds.low) : fmt::format("{}..{}", bounds.low, bounds.high);
}

std::string text_of(Constant constant) {
  if (constant.type == Type::boolean) return constant.bits != 0 ? "true" : "false";
  if (constant.type == Type::f32) return fmt::format("{:#}f", static_cast<float>(constant.real()));
  if (is_float(constant.type)) return fmt::format("{:#}", constant.real());
  return is_unsigned(constant.type) ? fmt::format("{}u", constant.bits) : fmt::to_string(constant.integer());
}

template <typename Range, typename Text>
std::string listed(const Range& range, Text text) {
  std::string list;
  for (const auto& entry : range) list += (list.empty() ? "" : ", ") + text(entry);
  return list;
}

/// What an instruction names besides its operands, if anything.
std::string subject_of(const Instruction& instruction) {
  switch (info(instruction.op).names) {
    case Names::axis: return {static_cast<char>('x' + instruction.axis())};
    case Names::input: return fmt::format("in{}", instruction.input());
    case Names::output: return fmt::format("out{}", instruction.output());
    case Names::scalar: return fmt::to_string(instruction.scalar());
    case Names::slot: return fmt::format("${}", instruction.slot());
    case Names::label: return fmt::format("@{}", instruction.label());
    case Names::function: return fmt::to_string(instruction.function());
    case Names::failure: return fmt::to_string(static_cast<int>(instruction.failure()));
    default: return {};
  }
}

class KernelPrinter {
 public:
  explicit KernelPrinter(const Kernel& kernel) : kernel_(kernel), definitions_(definitions(kernel)) {}

  std::string run() && {
    print_interface();
    print_region(kernel_.body, 0);
    return std::move(text_);
  }

 private:
  void print_interface() {
    const auto sizes = [](const auto& shape) { return listed(shape, [](Bounds axis) { return text_of(axis); }); };
    text_ += fmt::format("grid [{}]{}\n", sizes(kernel_.grid), kernel_.relaxed ? " relaxed" : "");
    if (kernel_.scheduled()) {
      text_ += fmt::format("{} invocations a tile of [{}]\n", kernel_.group.invocations,
                           fmt::join(kernel_.group.tile, ", "));
    }
    for (std::size_t index = 0; const Input& input : kernel_.inputs) {
      text_ += fmt::format("in{}: {}[{}]\n", index++, name_of(input.element), sizes(input.shape));
    }
    for (std::size_t index = 0; const Scalar& scalar : kernel_.scalars) {
      text_ += fmt::format("scalar{}: {}{}\n", index++, name_of(scalar.type),
                           is_integer(scalar.type) ? fmt::format(" {}", text_of(scalar.bounds)) : "");
    }
    for (std::size_t index = 0; const Output& output : kernel_.outputs) {
      text_ += fmt::format("out{}: {}[{}]\n", index++, name_of(output.element), fmt::join(output.cell_shape, ", "));
    }
    for (std::size_t index = 0; const Slot& slot : kernel_.slots) {
      text_ += fmt::format("${}: {}{}", index++, slot.shared ? "shared " : "", name_of(slot.type));
      if (slot.length > 0) text_ += fmt::format("[{}]", slot.length);
      if (!slot.table.empty()) {
        text_ += " = " + listed(slot.table, [&](std::uint64_t bits) { return text_of(Constant{slot.type, bits}); });
      }
      text_ += '\n';
    }
  }

  void print_region(const Region& region, std::size_t depth) {
    const std::string indent(2 * depth, ' ');
    for (const Instruction& instruction : region) {
      if (instruction.op == Op::constant) continue;
      text_ += indent;
      if (instruction.result)
        text_ += fmt::format("%{}: {} = ", instruction.result.id, name_of(instruction.result.type));
      text_ += fmt::format("{} {}", info(instruction.op).name, details(instruction));
      for (const Region& nested : instruction.regions) {
        const bool first = &nested == instruction.regions.data();
        if (!first && nested.empty()) continue;
        text_ += first ? " {\n" : " else {\n";
        print_region(nested, depth + 1);
        text_ += indent + "}";
      }
      text_ += '\n';
    }
  }

  [[nodiscard]] std::string name(Value value) const {
    const Instruction* def = definitions_[value.id];
    return def != nullptr && def->op == Op::constant ? text_of(def->constant()) : fmt::format("%{}", value.id);
  }

  /// An index that is known to be in range has a `!`.
  [[nodiscard]] std::string indices(const Instruction& instruction) const {
    const std::size_t count = instruction.index_count();
    std::size_t index = 0;
    const std::string list = listed(std::span(instruction.operands).first(count), [&](Value value) {
      return name(value) + (instruction.in_range(index++) ? "!" : "");
    });
    return count == 0 ? "" : "[" + list + "]";
  }

  [[nodiscard]] std::string details(const Instruction& instruction) const {
    const std::string subject = subject_of(instruction);
    const std::string operands = listed(instruction.operands, [&](Value value) { return name(value); });
    switch (instruction.op) {
      case Op::length: return fmt::format("{}.{}", subject, instruction.axis());
      case Op::load:
      case Op::read: return subject + indices(instruction);
      case Op::store: return fmt::format("{}{}, {}", subject, indices(instruction), name(instruction.operands.back()));
      case Op::atomic:
      case Op::atomic_shared:
      case Op::atomic_at: return fmt::format("{} {}, {}", name_of(instruction.atomic()), subject, operands);
      case Op::emit: return fmt::format("{}.{}, {}", subject, instruction.component(), operands);
      case Op::fetch_wide:
      case Op::load_wide: return fmt::format("{} {}, {}", instruction.width(), subject, operands);
      case Op::part: return fmt::format("{}.{}", operands, instruction.component());
      case Op::for_: return fmt::format("{} {} step {}", subject, operands, instruction.step());
      default: return fmt::format("{}{}{}", subject, subject.empty() || operands.empty() ? "" : ", ", operands);
    }
  }

  const Kernel& kernel_;
  std::vector<const Instruction*> definitions_;
  std::string text_;
};

}  // namespace

std::string print(const Kernel& kernel) { return KernelPrinter(kernel).run(); }

}  // namespace polykern::ir
