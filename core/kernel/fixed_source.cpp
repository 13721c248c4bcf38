#include "core/kernel/fixed_source.hpp"

#include <fmt/ranges.h>
#include <polykern/error.hpp>

#include <algorithm>
#include <span>

#include "ir/atomics.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::core {
namespace {

bool all_within(std::span<const ir::Bounds> declared, std::span<const ir::Bounds> given) {
  return std::ranges::equal(declared, given, [](ir::Bounds wide, ir::Bounds narrow) { return wide.contains(narrow); });
}

std::string described(std::span<const ir::Bounds> sizes) {
  std::vector<std::string> words;
  for (const ir::Bounds size : sizes) words.push_back(size.fixed() ? std::to_string(size.low) : "any");
  return fmt::format("[{}]", fmt::join(words, ", "));
}

std::string described(const ir::TensorType* tensor) {
  if (tensor == nullptr) return "a single value";
  return fmt::format("{} of shape {}", tensor->image ? "an image" : name_of(tensor->input.element),
                     described(tensor->input.shape));
}

/// Null stands for a number or a boolean.
void require_fit(const ir::TensorType* declared, const ir::TensorType* given, std::string_view role,
                 std::string_view name) {
  if (declared == nullptr && given == nullptr) return;
  if (declared != nullptr && given != nullptr && declared->image && given->image &&
      declared->input.element != given->input.element) {
    throw InvalidError(
        fmt::format("{} '{}': the kernel takes an image of {}, and is given one of {}; a lambda takes 16 bits as "
                    "In<std::uint16_t, 3>, and Tensor::pixels() rounds them to 8",
                    role, name, name_of(declared->input.element), name_of(given->input.element)));
  }
  // An image is bytes too.
  if (declared != nullptr && given != nullptr && (given->image || !declared->image) &&
      declared->input.element == given->input.element && all_within(declared->input.shape, given->input.shape)) {
    return;
  }
  throw InvalidError(
      fmt::format("{} '{}': the kernel takes {}, and is given {}", role, name, described(declared), described(given)));
}

/// Makes a scalar a tensor of rank 0, which takes this place among the inputs.
class ScalarToInput : public ir::Rewriter {
 public:
  ScalarToInput(const ir::Kernel& kernel, std::size_t scalar, std::size_t input)
      : Rewriter(kernel), scalar_(static_cast<std::uint32_t>(scalar)), input_(static_cast<std::uint32_t>(input)) {
    ir::Kernel& outline = builder().outline();
    outline.inputs.insert(outline.inputs.begin() + input_, input_for(kernel.scalars[scalar]));
    outline.scalars.erase(outline.scalars.begin() + scalar_);
  }

  static ir::Input input_for(const ir::Scalar& scalar) {
    return {element_holding(scalar.type).value_or(ir::Element::u8)};
  }

 protected:
  void rewrite(const ir::Instruction& instruction) override {
    const bool is_scalar = instruction.op == ir::Op::scalar;
    if (is_scalar && instruction.scalar() == scalar_) {
      const ir::Term value = term(builder(), builder().read(input_, {}));
      return replace(instruction.result, (instruction.result.type == value.type() ? value : unequal(value, 0)).value);
    }
    if (!is_scalar && !instruction.names(ir::Names::input)) return copy(instruction);
    ir::Instruction moved = instruction;
    if (is_scalar && moved.scalar() > scalar_) moved.set_scalar(moved.scalar() - 1);
    if (!is_scalar && moved.input() >= input_) moved.set_input(moved.input() + 1);
    copy(moved);
  }

 private:
  std::uint32_t scalar_;
  std::uint32_t input_;
};

}  // namespace

void FixedSource::add_parameter(std::string name, const ir::ArgumentType& type) {
  SourceParameter& parameter = parameters.emplace_back(SourceParameter{.name = std::move(name)});
  if (const auto* scalar = std::get_if<ir::Scalar>(&type)) {
    parameter.scalar = scalar->type;
    parameter.takes_64_bits = is_integer64(scalar->type) && scalar->bounds == bounds_of(scalar->type);
  } else {
    const ir::Input& input = std::get<ir::TensorType>(type).input;
    parameter.element = input.element;
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis)
      parameter.fixed_axes[axis] = input.shape[axis].fixed();
  }
  types_.push_back(type);
  ++required_arguments;
}

void FixedSource::fix_axis(std::size_t input, std::size_t axis, std::int64_t size) {
  std::size_t index = 0;
  while (!parameters[index].element || input-- > 0) ++index;
  std::get<ir::TensorType>(types_[index]).input.shape[axis] = ir::Bounds::exactly(size);
  parameters[index].fixed_axes.set(axis);
}

void FixedSource::require_output(const ir::Signature& signature) const {
  const ir::Kernel& kernel = kernels.front();
  if (signature.folded.size() > folded.count)
    throw InvalidError(
        fmt::format("the kernel is for an output of at most {} axes", kernel.grid.size() + folded.count));
  std::vector<ir::Bounds> declared(folded.count);
  std::ranges::transform(std::span(kernel.scalars).subspan(folded.first_scalar, folded.count), declared.begin(),
                         &ir::Scalar::bounds);
  std::vector<ir::Bounds> given(folded.count);
  std::ranges::copy_backward(signature.folded, given.end());
  if (!all_within(declared, given)) {
    throw InvalidError(fmt::format("the kernel is for an output of {} axes, with the sizes {} in {}",
                                   kernel.grid.size() + folded.count, described(declared),
                                   folded.count == 1 ? "z" : "w and z"));
  }
  if (!all_within(kernel.grid, signature.grid)) {
    throw InvalidError(fmt::format("the kernel is for an output of {} cells in x, y and {}, not {}",
                                   described(kernel.grid), folded.count == 0 ? "z" : "the other axes together",
                                   described(signature.grid)));
  }
}

ir::Kernel FixedSource::specialised(ir::Kernel kernel, const ir::Signature& signature) const {
  require_output(signature);
  std::vector<ir::Input> inputs;
  std::vector<ir::Scalar> scalars;
  std::vector<std::pair<std::size_t, std::size_t>> singles;  // The scalars that are given as inputs.
  for (std::size_t index = 0; index < types_.size(); ++index) {
    const auto* given = std::get_if<ir::TensorType>(&signature.arguments[index]);
    const auto* scalar = std::get_if<ir::Scalar>(&types_[index]);
    if (scalar != nullptr && given != nullptr && given->input == ScalarToInput::input_for(*scalar)) {
      singles.emplace_back(scalars.size(), inputs.size());
    } else {
      require_fit(std::get_if<ir::TensorType>(&types_[index]), given, "argument", parameters[index].name);
    }
    if (given != nullptr) inputs.push_back(given->input);
    if (given == nullptr) scalars.push_back(std::get<ir::Scalar>(signature.arguments[index]));
  }
  for (const auto& [name, value] : signature.constants) {
    const auto known = std::ranges::find(constants, name, &std::pair<std::string, ir::TensorType>::first);
    if (known == constants.end()) throw InvalidError(fmt::format("the kernel has no constant '{}' to set", name));
    require_fit(&known->second, std::get_if<ir::TensorType>(&value), "constant", name);
    inputs.push_back(std::get<ir::TensorType>(value).input);
  }
  for (const ir::Bounds size : signature.folded) scalars.push_back({ir::Type::i32, size});

  for (std::size_t count = folded.count; count > signature.folded.size(); --count)
    kernel = ir::with_scalar_fixed(std::move(kernel), folded.first_scalar, 0);
  for (const auto& [scalar, input] : singles) kernel = ScalarToInput(kernel, scalar, input).run();
  kernel.grid = signature.grid;
  std::ranges::copy(inputs, kernel.inputs.begin());
  std::ranges::copy(scalars, kernel.scalars.begin());
  return ir::Rewriter(kernel).run();
}

std::vector<ir::Kernel> FixedSource::forms(const ir::Signature& signature) const {
  std::vector<ir::Kernel> all = kernels;
  for (ir::Kernel& kernel : all) kernel = specialised(std::move(kernel), signature);
  return all;
}

std::optional<ir::PrintingKernel> FixedSource::printing_form(const ir::Signature& signature) const {
  if (!printing) return std::nullopt;
  return ir::PrintingKernel{specialised(printing->kernel, signature), printing->formats};
}

std::string FixedSource::unnamed_parameters() const {
  std::vector<std::string> words;
  for (std::size_t index = 0; index < types_.size() && parameters[index].name.starts_with('#'); ++index) {
    const auto* tensor = std::get_if<ir::TensorType>(&types_[index]);
    words.push_back(
        fmt::format("{} ({})", parameters[index].name,
                    tensor != nullptr ? described(tensor) : std::string(name_of(parameters[index].scalar))));
  }
  return fmt::to_string(fmt::join(words, ", "));
}

bool FixedSource::has_doubles() const {
  if (keeps_wholes_in_f64) return false;
  const ir::Kernel& kernel = kernels.front();
  return std::ranges::count(kernel.inputs, ir::Element::f64, &ir::Input::element) > 0 ||
         std::ranges::count(kernel.scalars, ir::Type::f64, &ir::Scalar::type) > 0 ||
         std::ranges::count(kernel.outputs, ir::Element::f64, &ir::Output::element) > 0;
}

bool FixedSource::changes(std::size_t parameter) const {
  const auto input = std::ranges::count_if(std::span(parameters).first(parameter),
                                           [](const SourceParameter& earlier) { return earlier.element.has_value(); });
  return std::ranges::count(ir::changed_inputs(kernels.front()), input) > 0;
}

void FixedSource::refuse(ir::Position position, const std::string& problem) const {
  if (position.source >= files.size()) return;
  throw SourceError(fmt::format("{}:{}: {}", files[position.source], position.line, problem),
                    static_cast<int>(position.line), static_cast<int>(position.column));
}

}  // namespace polykern::core
