#include "core/lambda/tracer.hpp"

#include <fmt/format.h>
#include <polykern/error.hpp>

#include <algorithm>
#include <atomic>

#include "core/definition.hpp"
#include "core/type_names.hpp"
#include "ir/limits.hpp"
#include "ir/pixels.hpp"
#include "ir/verify.hpp"

namespace polykern::core {
namespace {

thread_local Tracer* current_tracer = nullptr;

/// No two scopes in the process share a number, so a value from another kernel is known for one.
std::uint64_t new_scope() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

ir::Kernel outline_for(const Settings& settings) {
  if (!settings.constants.empty() || !settings.functions.empty() || !settings.map.empty() ||
      !settings.native_functions.empty() || !settings.live_values.empty() || !settings.argument_types.empty() ||
      !settings.writable.empty()) {
    throw InvalidError(
        "constants, functions, map, native_functions, live_values, argument_types and writable are for a kernel "
        "in JavaScript; one in C++ has captures, C++ functions, keep, typed parameters and InOut");
  }
  ir::Kernel outline = signature_for(settings, asks_for_doubles(settings)).outline();
  outline.grid.fill({1, ir::kMaxAxis});
  return outline;
}

/// `else_` is traced as a second branch on the same condition.
void join_branches(ir::Region& region) {
  for (ir::Instruction& instruction : std::exchange(region, {})) {
    for (ir::Region& nested : instruction.regions) join_branches(nested);
    if (instruction.op == ir::Op::if_ && instruction.regions[0].empty() && !region.empty() &&
        region.back().op == ir::Op::if_ && region.back().operands == instruction.operands &&
        region.back().regions[1].empty()) {
      region.back().regions[1] = std::move(instruction.regions[1]);
    } else {
      region.push_back(std::move(instruction));
    }
  }
}

ir::Element element_for(ir::Type type) {
  if (type == ir::Type::boolean) return ir::Element::u8;
  if (ir::is_float(type)) return type == ir::Type::f32 ? ir::Element::f32 : ir::Element::f64;
  return type == ir::Type::i32 ? ir::Element::i32 : ir::Element::u32;
}

}  // namespace

std::shared_ptr<const Source> traced_source(const std::function<void()>& trace, const Settings& settings) {
  Tracer tracer(settings);
  trace();
  return std::move(tracer).finish();
}

Tracer::Tracer(const Settings& given)
    : settings(given), builder(outline_for(given)), outer_(std::exchange(current_tracer, this)), open_{new_scope()} {}

Tracer::~Tracer() { current_tracer = outer_; }

Tracer& Tracer::current() {
  if (current_tracer == nullptr) throw InvalidError("a traced value can only be used inside a kernel's function");
  // A value takes a few calls, and an assignment may make none.
  if (current_tracer->builder.outline().value_count > ir::kMaxSize || ++current_tracer->calls_ > 8 * ir::kMaxSize) {
    throw InvalidError(
        fmt::format("the traced kernel is too large: it passes {} operations; repeat code with for_", ir::kMaxSize));
  }
  return *current_tracer;
}

std::uint32_t Tracer::id(Handle handle) const {
  if (std::ranges::binary_search(open_, handle.scope)) return handle.id;
  const auto scope = scopes_.find(handle.scope);
  if (scope == scopes_.end()) throw InvalidError("a traced value of one kernel is used in another");
  refuse(scope->second,
         "a value that is made inside this branch or loop is used after it; declare a Var before it, and "
         "assign to that");
}

void Tracer::in_scope(Where where, const std::function<void()>& body) {
  scopes_.emplace(open_.emplace_back(new_scope()), where);
  body();
  open_.pop_back();
}

void Tracer::at(Where where) {
  std::vector<std::string>& files = source->files;
  auto file = std::ranges::find(files, where.file_name());
  if (file == files.end()) file = files.insert(file, where.file_name());
  builder.set_position({static_cast<std::uint32_t>(file - files.begin()), where.line(), where.column()});
}

void Tracer::refuse(Where where, std::string_view problem) {
  if (where.line() == 0) throw InvalidError(std::string(problem));
  throw SourceError(fmt::format("{}:{}: {}", where.file_name(), where.line(), problem), static_cast<int>(where.line()),
                    static_cast<int>(where.column()));
}

ir::Value Tracer::convert(ir::Type type, ir::Value value) {
  if (value.type == type) return value;
  if (type == ir::Type::boolean) return builder.apply(ir::Op::ne, {value, builder.constant(value.type, 0)});
  if (value.type == ir::Type::boolean)
    return builder.select(value, builder.constant(type, 1), builder.constant(type, 0));
  return builder.convert(type, value);
}

void Tracer::give(std::size_t output, const detail::trace::Components& components, Where where) {
  Output& target = outputs[output];
  if (components.values.empty() || components.values.size() > ir::kMaxComponents) {
    refuse(where, fmt::format("a cell holds from 1 to {} numbers", ir::kMaxComponents));
  }
  if (target.shape.value_or(components.shape) != components.shape) {
    refuse(where, fmt::format("a cell is given the shape [{}] in one place and [{}] in another",
                              fmt::join(*target.shape, ", "), fmt::join(components.shape, ", ")));
  }
  target.shape = components.shape;
  for (std::size_t index = 0; index < components.values.size(); ++index) {
    if (index == target.slots.size()) target.slots.push_back(builder.add_slot({target.type}));
    builder.store(target.slots[index], convert(target.type, value(components.values[index])));
  }
}

void Tracer::emit(const Output& output, bool is_result) {
  const bool draws = is_result && source->graphical;
  ir::Element element = draws ? ir::Element::u8 : element_for(output.type);
  if (is_result && !draws && !settings.return_type.empty()) {
    const ResultType declared =
        result_type_named(settings.return_type, output.type == ir::Type::f64 || builder.outline().doubles);
    if (declared.cell_shape.value_or(*output.shape) != output.shape) {
      throw InvalidError(fmt::format("the kernel does not return the shape of '{}'", settings.return_type));
    }
    element = declared.element;
  }
  const auto index = static_cast<std::uint32_t>(builder.outline().outputs.size());
  builder.outline().outputs.push_back({element, *output.shape});
  for (std::uint32_t component = 0; const std::uint32_t slot : output.slots) {
    const ir::Value held = builder.load(slot);
    builder.emit(
        index, component++,
        draws ? ir::channel_byte(builder, convert(ir::Type::f32, held)) : convert(ir::value_type(element), held));
  }
}

std::shared_ptr<const Source> Tracer::finish() && {
  if (settings.graphical && !source->graphical) throw InvalidError("a graphical kernel in C++ returns a Color");
  if (Output& result = outputs.front(); !result.shape) {
    if (elements.empty() && outputs.size() == 1) throw InvalidError("the kernel returns nothing, and changes no InOut");
    result.shape.emplace();
    result.slots.push_back(builder.add_slot({result.type}));
    // Its result is then taken for f32 zeros.
    if (outputs.size() == 1 && settings.return_type.empty()) outputs.clear();
  }
  for (const Output& output : outputs) emit(output, &output == outputs.data());
  ir::Kernel& kernel = source->kernels.emplace_back(std::move(builder).finish());
  kernel.doubles = false;
  join_branches(kernel.body);
  try {
    ir::verify(kernel);
    ir::require_within_limits(kernel);
  } catch (const ir::InvalidKernel& error) {
    throw InvalidError(fmt::format("the traced kernel is beyond polykern's limits: {}", error.what()));
  }
  return source;
}

}  // namespace polykern::core
