// The front end, from text to simplified IR. The first line of the input has a letter for each argument's type, and
// then any for settings. The kernel's text follows, and each helper's after a zero byte.
#include <optional>
#include <sstream>
#include <string>

#include "ir/js/program.hpp"
#include "simplified.hpp"
#include "target.hpp"

namespace polykern::fuzz {
namespace {

constexpr ir::Bounds kThree = ir::Bounds::exactly(3);
constexpr ir::Bounds kAnySize{1, ir::kMaxAxis};

ir::ArgumentType argument_for(char letter, ir::Bounds size) {
  constexpr std::int64_t kWhole = std::int64_t{1} << 53U;
  switch (letter) {
    case '2': return ir::TensorType{{ir::Element::f32, {size, size}}};
    case '3': return ir::TensorType{{ir::Element::f32, {size, size, kThree}}};
    case 'b': return ir::TensorType{{ir::Element::i8, {size}}};
    case 'u': return ir::TensorType{{ir::Element::u32, {size}}};
    case 'p': return ir::TensorType{{ir::Element::u8, {size, size, ir::Bounds::exactly(4)}}, true};
    case 't': return ir::Scalar{ir::Type::boolean};
    case 'f': return ir::Scalar{ir::Type::f32};
    case 'i': return ir::Scalar{ir::Type::i32, {1, 1 << 15}};
    case 'l': return ir::Scalar{ir::Type::i64, {-kWhole, kWhole}};
    default: return ir::TensorType{{ir::Element::f32, {size}}};
  }
}

ir::Signature signature_for(std::string letters, std::size_t arguments) {
  const auto has = [&](char letter) { return letters.find(letter) != std::string::npos; };
  const ir::Bounds size = has('V') ? kAnySize : kThree;
  ir::Signature signature;
  signature.grid = {size, has('Y') ? size : ir::Bounds::exactly(1), ir::Bounds::exactly(1)};
  signature.constants = {{"on", true}, {"size", 3.0}, {"table", ir::TensorType{{ir::Element::f32, {kThree}}}}};
  signature.graphical = has('G');
  if (has('I')) signature.result = ir::Element::i32;
  if (has('L')) signature.loop_max_iterations = 5;
  letters.resize(arguments);
  for (const char letter : letters) signature.arguments.push_back(argument_for(letter, size));
  return signature;
}

std::optional<ir::Kernel> compile(const std::string& input) try {
  std::istringstream stream(input);
  std::string letters;
  ir::js::Sources sources;
  std::getline(stream, letters);
  std::getline(stream, sources.kernel, '\0');
  for (std::string helper; std::getline(stream, helper, '\0');) sources.functions.push_back(helper);
  const ir::js::Program program(sources);
  return program.compile(signature_for(letters, program.parameters().size()));
} catch (const ir::js::SourceError&) {
  return std::nullopt;
}

}  // namespace
}  // namespace polykern::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (const auto kernel = polykern::fuzz::compile({data, data + size})) polykern::fuzz::check_simplified(*kernel);
  return 0;
}
