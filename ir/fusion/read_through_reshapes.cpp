// A stage whose result has more axes than a grid takes its z apart to read its inputs, and no footprint can follow
// that. It gets reshapes of them with those axes joined, which for an intermediate is the tensor that its producer
// makes.
//
//                                                               t3[ab, n] = reshape(t1[a, b, n])
//   t2[ab, n] = emit (read t1[%y / b, %y % b, %x])      =>      t2[ab, n] = emit (read t3[%y, %x])
#include <algorithm>
#include <bit>

#include "ir/analysis/access_patterns.hpp"
#include "ir/fusion/passes.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::ir {
namespace {

/// Finds the number whose digits are some indices, in any form that simplifying may have given them.
class DigitJoiner {
 public:
  DigitJoiner(const Program& program, const Stage& stage)
      : program_(program), stage_(stage), definitions_(definitions(*stage.kernel)) {}

  /// Of a read's first indices, which must be in range. None, if they are no digits of one number.
  [[nodiscard]] Value number_behind(const Instruction& read, std::size_t digits) const {
    const std::vector<ScalarId>& shape = program_.tensors[stage_.inputs[read.input()]].shape;
    Value number = read.operands.front();
    for (std::size_t axis = 0; axis < digits && number; ++axis) {
      if (!read.in_range(axis)) return {};
      if (axis > 0) number = dividend_of(number, read.operands[axis], shape[axis]);
    }
    return number;
  }

 private:
  [[nodiscard]] const Instruction& definition(Value value) const { return *definitions_[value.id]; }

  [[nodiscard]] bool is_constant(Value value, std::int64_t number) const {
    return definition(value).op == Op::constant && definition(value).constant().integer() == number;
  }

  [[nodiscard]] bool is_size(Value value, ScalarId size) const {
    if (program_.size(size).fixed()) return is_constant(value, program_.size(size).low);
    return definition(value).op == Op::scalar && stage_.scalars[definition(value).scalar()] == size;
  }

  [[nodiscard]] Value dividend_of(Value quotient, Value remainder, ScalarId size) const {
    const Instruction& high = definition(quotient);
    const Instruction& low = definition(remainder);
    if (high.op != Op::div && high.op != Op::shr) return {};
    const Value dividend = high.operands[0];
    const std::int64_t base = program_.size(size).fixed() ? program_.size(size).low : 0;
    const bool is_power = std::has_single_bit(static_cast<std::uint64_t>(base));
    const bool divides =
        high.op == Op::div
            ? is_size(high.operands[1], size)
            : is_power && is_constant(high.operands[1], std::countr_zero(static_cast<std::uint64_t>(base)));
    const auto takes = [&](const Instruction& user, Op op) { return user.op == op && user.operands[0] == dividend; };
    const auto wraps_once = [&] {
      const Instruction& test = definition(low.operands[0]);
      const Instruction& later = definition(low.operands[2]);
      return low.operands[1] == dividend && takes(test, Op::lt) && is_size(test.operands[1], size) &&
             takes(later, Op::add) && is_constant(later.operands[1], -base);
    };
    const bool remains = (takes(low, Op::rem) && is_size(low.operands[1], size)) ||
                         (takes(low, Op::bit_and) && is_power && is_constant(low.operands[1], base - 1)) ||
                         (low.op == Op::select && base > 0 && wraps_once());
    return divides && remains ? dividend : Value{};
  }

  const Program& program_;
  const Stage& stage_;
  std::vector<const Instruction*> definitions_;
};

/// Joins the first axes of one input.
class AxisJoiner : public Rewriter {
 public:
  AxisJoiner(const Kernel& kernel, const DigitJoiner& joiner, std::uint32_t input, const Input& joined)
      : Rewriter(kernel),
        joiner_(joiner),
        input_(input),
        digits_(kernel.inputs[input].shape.size() + 1 - joined.shape.size()) {
    builder().outline().inputs[input] = joined;
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (!instruction.names(Names::input) || instruction.input() != input_) return copy(instruction);
    if (instruction.op == Op::length)
      return replace(instruction.result, builder().length(input_, instruction.axis() + 1 - digits_));
    Instruction read{.op = Op::read, .result = instruction.result};
    read.set_input(input_);
    read.operands = {mapped(joiner_.number_behind(instruction, digits_))};
    read.set_in_range(0);
    for (std::size_t axis = digits_; axis < instruction.operands.size(); ++axis) {
      if (instruction.in_range(axis)) read.set_in_range(read.operands.size());
      read.operands.push_back(mapped(instruction.operands[axis]));
    }
    replace(instruction.result, builder().append(std::move(read)));
  }

 private:
  const DigitJoiner& joiner_;
  std::uint32_t input_;
  std::size_t digits_;
};

/// A quick test, which spares most stages the search.
bool takes_apart(const Footprint& footprint) {
  return footprint.reads > 0 && footprint.axes[0].scale == 0 && footprint.axes[0].kind != AxisFootprint::Kind::whole;
}

/// How many of an input's first axes every read indexes with the digits of one number; 1 if there are no such.
std::size_t joinable_axes(const Stage& stage, const DigitJoiner& joiner, std::uint32_t input, std::size_t rank) {
  std::size_t digits = rank;
  walk(stage.kernel->body, [&](const Instruction& use) {
    if (!use.names(Names::input) || use.input() != input) return;
    if (use.op == Op::length) digits = std::min<std::size_t>(digits, std::max(use.axis(), 1U));
  });
  const auto fails = [&](const Instruction* read) {
    return read->input() == input && !joiner.number_behind(*read, digits);
  };
  while (digits > 1 && std::ranges::any_of(reads_in(stage.kernel->body), fails)) --digits;
  return digits;
}

/// The size of a tensor's first axes together, if they are fixed or it is a reshape of a tensor which has that size.
std::optional<ScalarId> joined_size(Program& program, const Stage* maker, TensorId tensor, std::size_t axes) {
  const std::vector<ScalarId>& split = program.tensors[tensor].shape;
  const auto rest = split.begin() + static_cast<std::ptrdiff_t>(axes);
  if (maker != nullptr && maker->kind == StageKind::reshape) {
    const std::vector<ScalarId>& whole = program.tensors[maker->inputs.front()].shape;
    if (!whole.empty() && std::equal(whole.begin() + 1, whole.end(), rest, split.end())) return whole.front();
  }
  std::int64_t size = 1;
  for (const ScalarId axis : std::span(split).first(axes)) {
    size *= program.size(axis).high;
    if (!program.size(axis).fixed() || size > kMaxAxis) return std::nullopt;
  }
  return program.fixed_size(size);
}

}  // namespace

Program read_through_reshapes(Program program, KernelTable& kernels) {
  const Uses uses(program);
  std::vector<Stage> stages;
  for (Stage stage : program.stages) {
    for (std::uint32_t input = 0; stage.kind == StageKind::cells && input < stage.inputs.size(); ++input) {
      const TensorId split = stage.inputs[input];
      Tensor whole = program.tensors[split];
      if (whole.shape.size() < 2 || !takes_apart(kernels.facts(stage).footprints[input])) continue;
      const SharedKernel before = stage.kernel;
      const DigitJoiner joiner(program, stage);
      const std::size_t axes = joinable_axes(stage, joiner, input, whole.shape.size());
      const Stage* maker = uses.producer[split] ? &program.stages[*uses.producer[split]] : nullptr;
      const std::optional<ScalarId> size = axes > 1 ? joined_size(program, maker, split, axes) : std::nullopt;
      if (!size) continue;
      whole.shape.erase(whole.shape.begin() + 1, whole.shape.begin() + static_cast<std::ptrdiff_t>(axes));
      whole.shape.front() = *size;
      const TensorId joined = program.add_tensor(whole);
      const std::vector<std::int64_t> numbers{input, std::ssize(whole.shape), program.size(*size).low,
                                              program.size(*size).high};
      stage.kernel = kernels.derive(before, "join_axes", numbers, [&] {
        return remove_dead(AxisJoiner(*before, joiner, input, program.as_input(joined)).run());
      });
      stage.inputs[input] = joined;
      stage.origin.reset();
      stages.push_back({.kind = StageKind::reshape, .inputs = {split}, .outputs = {joined}});
    }
    stages.push_back(std::move(stage));
  }
  program.stages = std::move(stages);
  return program;
}

}  // namespace polykern::ir
