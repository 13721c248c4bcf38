// A reduction with the user's own function, which is inlined into a loop over neighbouring elements.
#include <polykern/operations/layout.hpp>
#include <polykern/operations/reductions.hpp>

#include <array>

#include "core/access.hpp"
#include "core/kernel/dispatcher.hpp"
#include "core/kernel/scalars.hpp"
#include "core/ops/common/runner.hpp"
#include "core/ops/layout/views.hpp"
#include "core/ops/reduce/reductions.hpp"
#include "core/process/api_scope.hpp"
#include "ir/bytes.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// The elements that a cell joins.
constexpr std::int32_t kReducedRun = 32;

/// Turns a kernel of two scalars into one that joins a run along the middle axis of its input.
class ReductionLoop final : public ir::Rewriter {
 public:
  ReductionLoop(const ir::Kernel& function, const ir::Signature& signature) : Rewriter(function) {
    ir::Kernel& outline = builder().outline();
    outline.grid = signature.grid;
    outline.inputs = {std::get<ir::TensorType>(signature.arguments.front()).input};
    outline.scalars.clear();
  }

 protected:
  void rewrite_region(const ir::Region& region) override {
    if (&region != &source().body) return Rewriter::rewrite_region(region);
    ir::Builder& out = builder();
    const auto element = [&](ir::Value place) {
      return out.convert(source().scalars.front().type, out.read(0, {out.cell(2), place, out.cell(0)}));
    };
    const Term first = term(out, out.cell(1)) * kReducedRun;
    const Term end = first + lesser(term(out, out.length(0, 1)) - first, kReducedRun);
    const SlotVariable joined(term(out, element(first.value)));
    out.for_((first + 1).value, end.value, 1, [&](ir::Value place, ir::Label) {
      clear_slots();
      operands_ = {joined.get().value, element(place)};
      Rewriter::rewrite_region(region);
      joined.set(term(out, result_));
    });
    out.emit(0, 0, joined.get().value);
  }

  void rewrite(const ir::Instruction& instruction) override {
    switch (instruction.op) {
      case ir::Op::scalar: return replace(instruction.result, operands_.at(instruction.scalar()));
      case ir::Op::emit: result_ = mapped(instruction.operands.front()); return;
      case ir::Op::cell: return replace(instruction.result, builder().i32(0));
      default: copy(instruction);
    }
  }

 private:
  /// Each call of the function starts with zeros.
  void clear_slots() {
    ir::Builder& out = builder();
    for (std::uint32_t index = 0; index < source().slots.size(); ++index) {
      const ir::Slot& slot = source().slots[index];
      const ir::Value zero = out.constant(slot.type, 0);
      if (slot.length == 0) out.store(index, zero);
      if (slot.length == 0 || !slot.table.empty()) continue;
      out.for_(out.i32(0), out.constant(Type::i32, slot.length), 1,
               [&](ir::Value place, ir::Label) { out.store(index, place, zero); });
    }
  }

  std::array<ir::Value, 2> operands_{};
  ir::Value result_;
};

/// Whether every value of the element is one of the type too.
bool holds(Type type, Element element) {
  const Type own = value_type(element);
  if (type == own) return true;
  if (!is_integer(own) || size_of(own) == 8 || size_of(type) != 8) return false;
  return type != Type::u64 || is_unsigned(element);
}

/// The function for two numbers of one type, which holds the tensor's elements and all that the function gives.
ir::Kernel lowered(const Kernel& function, const Tensor& tensor) {
  const std::shared_ptr<const Setup> setup = detail::Access::dispatcher(function)->setup();
  const KernelSource& source = *setup->definition.source;
  const Element element = element_of(tensor.dtype());
  const auto wrong = [&] {
    refuse("reduce", "the function must take two {0}, give one, and use no tensor, live value or random number",
           name_of(value_type(element)));
  };
  if (source.parameters.size() != 2 || source.graphical) wrong();
  const Type declared = source.parameters[0].scalar;
  if (source.parameters[1].scalar != declared || (declared != Type::none && !holds(declared, element))) wrong();

  const bool doubles = detail::Access::is_double(tensor);
  const auto for_two = [&](Type type, std::optional<Element> result) {
    ir::Signature signature = signature_for(setup->definition.settings, doubles);
    signature.result = result;
    signature.arguments.assign(2, ir::Scalar{type, is_integer(type) ? bounds_of(type) : ir::Bounds()});
    return source.forms(signature).back();
  };
  const auto gives = [](const ir::Kernel& kernel, Type type) {
    return kernel.outputs == std::vector{ir::Output{*element_holding(type)}};
  };
  Type type = declared != Type::none ? declared : value_type(element);
  // Where integers may give what their own type cannot hold, they are joined as JavaScript's numbers are.
  if (declared == Type::none && is_integer(type) && !gives(for_two(type, std::nullopt), type)) type = Type::f64;
  ir::Kernel kernel = for_two(type, element_holding(type));
  const ScalarLayout scalars(kernel, 2, source.live_values.size());
  if (!kernel.inputs.empty() || !scalars.has_only_arguments() || !gives(kernel, type)) wrong();
  return kernel;
}

}  // namespace
}  // namespace core::ops

Tensor reduce(const Tensor& tensor, const Kernel& function, std::optional<int> axis) {
  const core::ApiScope scope;
  using namespace core::ops;
  const Along along = along_elements("reduce", tensor, axis);
  const ir::Kernel kernel = lowered(function, tensor);
  const std::vector<std::uint8_t> bytes = ir::to_bytes(kernel);
  const auto write = [kernel](const ir::Signature& signature) { return ReductionLoop(kernel, signature).run(); };
  const RoutineRunner run({tensor});
  Tensor parts = reshape(with_rows_in_memory(tensor), {along.outer, along.length, along.inner});
  for (bool first = true; first || parts.shape()[1] > 1; first = false) {
    const RoutineCall call{{along.outer, pieces(parts.shape()[1], kReducedRun), along.inner}, {parts}};
    parts = run.run(std::string(bytes.begin(), bytes.end()), call, write).result;
  }
  return reshape(parts, along.rest);
}

}  // namespace polykern
