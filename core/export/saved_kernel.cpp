// The file is "PKRN", the version, the `SavedFile` below as ir/serial.hpp writes records, and the XXH3 hash of all that
// as 8 bytes, high first. A constant's elements are little-endian.
#include "core/export/saved_kernel.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "core/access.hpp"
#include "core/kernel/fixed_source.hpp"
#include "core/kernel/launch.hpp"
#include "core/kernel/scalars.hpp"
#include "core/kernel/variants.hpp"
#include "ir/atomics.hpp"
#include "ir/bytes.hpp"
#include "ir/features.hpp"
#include "ir/frontend/limits.hpp"
#include "ir/serial.hpp"

namespace polykern::core {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "PKRN";
/// It is raised only for a change that an added field cannot express.
constexpr char kVersion = 1;

struct SavedParameter {
  std::string name{};
  bool tensor = false;
  bool image = false;
};

/// Its type and shape are those of its input.
struct SavedConstant {
  std::string name{};
  bool image = false;
  std::string elements{};
};

struct SavedFile {
  std::vector<SavedParameter> parameters{};
  std::vector<SavedConstant> constants{};
  std::vector<std::string> map_names{};
  std::vector<std::string> live_values{};
  std::vector<std::int64_t> output{};  ///< x, y, z, w, v, as far as they are set.
  std::optional<std::uint64_t> seed{};
  bool graphical = false;
  bool dynamic_output = false;
  bool dynamic_arguments = false;
  std::vector<std::string> forms{};  ///< Each in the IR's own byte format.
  bool keeps_wholes_in_f64 = false;
  std::uint32_t folded_sizes = 0;  ///< The scalars that follow those of the parameters.
  bool output_is_shape = false;    ///< Set only for an output that has no axes or no cells.
  bool gives_booleans = false;
  std::string name{};
};

void fields(auto& io, ir::Is<SavedParameter> auto& it) { io(it.name, it.tensor, it.image); }
void fields(auto& io, ir::Is<SavedConstant> auto& it) { io(it.name, it.image, it.elements); }
void fields(auto& io, ir::Is<SavedFile> auto& it) {
  io(it.parameters, it.constants, it.map_names, it.live_values, it.output, it.seed, it.graphical, it.dynamic_output,
     it.dynamic_arguments, it.forms);
  io.added("keeps_wholes_in_f64", it.keeps_wholes_in_f64);
  io.added("folded_sizes", it.folded_sizes);
  io.added("output_is_shape", it.output_is_shape);
  io.added("gives_booleans", it.gives_booleans);
  io.added("name", it.name);
}

constexpr std::size_t kChecksumSize = sizeof(XXH64_canonical_t);

std::string checksum_of(std::string_view bytes) {
  XXH64_canonical_t canonical;
  XXH64_canonicalFromHash(&canonical, XXH3_64bits(bytes.data(), bytes.size()));
  return {std::begin(canonical.digest), std::end(canonical.digest)};
}

void require(bool holds, std::string_view problem) {
  if (!holds) throw InvalidError(fmt::format("cannot load the kernel: {}", problem));
}

SavedFile read_file(std::string_view bytes) {
  require(bytes.starts_with(kMagic), "this is not a saved kernel");
  require(bytes.size() > kMagic.size() + kChecksumSize, "the file is cut short");
  const int version = static_cast<std::uint8_t>(bytes[kMagic.size()]);
  require(version > 0 && version <= kVersion,
          fmt::format("it has version {}, and this polykern reads up to {:d}", version, kVersion));
  const std::string_view content = bytes.substr(0, bytes.size() - kChecksumSize);
  require(bytes.ends_with(checksum_of(content)), "the file is damaged or cut short");
  SavedFile file;
  ir::deserialize(content.substr(kMagic.size() + 1), file);
  require(file.output.size() <= Shape::kMaxRank && file.folded_sizes <= ir::kMaxFolded && !file.forms.empty() &&
              file.forms.size() <= 2,
          "the file is malformed");
  return file;
}

/// A file is not trusted to say which accesses need no check.
ir::Kernel read_form(std::string_view bytes) {
  ir::Kernel kernel = ir::from_bytes({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
  ir::require_within_limits(kernel);
  ir::walk(kernel.body, [](ir::Instruction& instruction) {
    require(!instruction.is(ir::Trait::flat), "it has an unchecked access");
    instruction.forget_ranges();
  });
  return kernel;
}

/// The library fills a launch by the file's lists, so they must be what each form declares.
void require_interface(const SavedFile& file, const ir::Kernel& kernel, const ir::Kernel& first) {
  const auto tensors = static_cast<std::size_t>(std::ranges::count(file.parameters, true, &SavedParameter::tensor));
  const ScalarLayout scalars(kernel, file.parameters.size() - tensors + file.folded_sizes, file.live_values.size());
  const auto same = [&](ScalarRole role) {
    return std::ranges::equal(scalars.in(kernel, role), scalars.in(first, role));
  };
  const ir::Output picture{ir::Element::u8, {4}};
  require(kernel.inputs.size() == tensors + file.constants.size() && kernel.inputs == first.inputs &&
              std::max<std::size_t>(kernel.outputs.size(), 1) == file.map_names.size() + 1 &&
              kernel.outputs == first.outputs && (!file.graphical || output_of(kernel, 0) == picture) &&
              kernel.grid == first.grid && scalars.describes(kernel) && same(ScalarRole::argument) &&
              same(ScalarRole::live_value),
          "its parameters are not those of its code");
  for (const ir::Scalar& size : scalars.in(kernel, ScalarRole::argument).last(file.folded_sizes))
    require(size.type == ir::Type::i32, "its output's sizes are not those of its code");
  require(!file.gives_booleans || output_of(kernel, 0).element == ir::Element::u8, "its result is not boolean");
  for (const std::uint32_t input : ir::changed_inputs(kernel)) require(input < tensors, "it changes a constant");
}

Tensor read_constant(const SavedConstant& constant, const ir::Input& input, const Device& device) {
  std::vector<std::int64_t> sizes(input.shape.size());
  std::ranges::transform(input.shape, sizes.begin(), &ir::Bounds::low);
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(constant.elements.data()), constant.elements.size());
  Tensor tensor = device.tensor(std::as_bytes(bytes), static_cast<DType>(input.element), Shape(sizes));
  if (!constant.image) return tensor;
  if (tensor.dtype() == DType::u16) return device.image(tensor.to_vector<std::uint16_t>(), tensor.shape());
  return device.image(bytes, tensor.shape());
}

Settings settings_of(const SavedFile& file) {
  Settings settings{.random_seed = file.seed,
                    .dynamic_output = file.dynamic_output,
                    .dynamic_arguments = file.dynamic_arguments,
                    .name = file.name};
  Output& output = settings.output;
  output.is_shape = file.output_is_shape;
  const std::array axes{&output.x, &output.y, &output.z, &output.w, &output.v};
  for (std::size_t axis = 0; const std::int64_t size : file.output) *axes.at(axis++) = size;
  return settings;
}

}  // namespace

std::vector<std::byte> save_kernel(const Definition& definition, std::span<const Argument> arguments) {
  const Call call(definition, arguments);
  const KernelSource& source = *definition.source;
  const Settings& settings = definition.settings;
  const Shape output = definition.output.value_or(Shape());
  SavedFile file{.map_names = source.map_names,
                 .live_values = source.live_values,
                 .output = {std::reverse_iterator(output.end()), std::reverse_iterator(output.begin())},
                 .seed = settings.random_seed,
                 .graphical = source.graphical,
                 .dynamic_output = settings.dynamic_output,
                 .dynamic_arguments = settings.dynamic_arguments,
                 .folded_sizes = static_cast<std::uint32_t>(folded_sizes(call.cells).size()),
                 .output_is_shape = definition.output && (output.rank() == 0 || output.count() == 0),
                 .gives_booleans = source.gives_booleans,
                 .name = settings.name};
  for (std::size_t index = 0; const ArgumentKind& kind : call.kinds) {
    file.parameters.push_back({source.parameters[index++].name, kind.is_tensor(), kind.image});
  }
  for (const auto& [name, value] : settings.constants) {
    const Tensor* tensor = detail::Access::tensor_in(value, call.doubles);
    if (tensor == nullptr) continue;
    std::string elements(tensor->shape().count() * size_of(tensor->dtype()), '\0');
    tensor->read_bytes(std::as_writable_bytes(std::span(elements)));
    file.constants.push_back({name, tensor->is_image(), std::move(elements)});
  }
  for (const ir::Kernel& form : source.forms(widest_signature(definition, call))) {
    const std::vector<std::uint8_t> bytes = ir::to_bytes(form);
    file.forms.emplace_back(bytes.begin(), bytes.end());
    file.keeps_wholes_in_f64 |= definition.softens(call.doubles) && ir::features_of(form).f64;
  }

  std::string content = std::string(kMagic) + kVersion + ir::serialize(file);
  content += checksum_of(content);
  const std::span bytes = std::as_bytes(std::span(content));
  return {bytes.begin(), bytes.end()};
}

Loaded load_kernel(std::span<const std::byte> bytes, const Device& device) try {
  const SavedFile file = read_file({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  const auto source = std::make_shared<FixedSource>();
  for (const std::string& form : file.forms) {
    source->kernels.push_back(read_form(form));
    require_interface(file, source->kernels.back(), source->kernels.front());
  }
  source->map_names = file.map_names;
  source->live_values = file.live_values;
  source->graphical = file.graphical;
  source->gives_booleans = file.gives_booleans;
  source->keeps_wholes_in_f64 = file.keeps_wholes_in_f64;

  auto input = source->kernels.front().inputs.begin();
  auto scalar = source->kernels.front().scalars.begin();
  for (const auto& [name, tensor, image] : file.parameters) {
    source->add_parameter(name, tensor ? ir::ArgumentType(ir::TensorType{*input++, image}) : *scalar++);
  }
  source->folded = {static_cast<std::uint32_t>(scalar - source->kernels.front().scalars.begin()), file.folded_sizes};
  Settings settings = settings_of(file);
  for (const SavedConstant& constant : file.constants) {
    require(source->constants.empty() || source->constants.back().first < constant.name, "the file is malformed");
    settings.constants.emplace(
        constant.name, detail::Access::made_in(!file.keeps_wholes_in_f64, read_constant(constant, *input, device)));
    source->constants.emplace_back(constant.name, ir::TensorType{*input++, constant.image});
  }
  return {source, std::move(settings)};
} catch (const ir::InvalidKernel& error) {
  throw InvalidError(fmt::format("cannot load the kernel: {}", error.what()));
}

}  // namespace polykern::core
