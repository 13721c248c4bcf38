#include "tests/backends/support/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <map>

#include "ir/print.hpp"

namespace polykern::test {
namespace {

bool close(const Array& actuals, const Array& expecteds, std::size_t index, Tolerance tolerance) {
  const ir::Element element = expecteds.element;
  if (!ir::is_float(ir::value_type(element))) {
    const std::size_t size = size_of(element);
    return std::memcmp(&actuals.bytes[index * size], &expecteds.bytes[index * size], size) == 0;
  }
  const double actual = actuals.at(index);
  const double expected = expecteds.at(index);
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected)) return actual == expected;
  const double least_normal = element == ir::Element::f32 ? FLT_MIN : DBL_MIN;
  if (actual == 0 && expected != 0 && std::abs(expected) < least_normal) return true;
  if (tolerance.relative == 0) return actual == expected && std::signbit(actual) == std::signbit(expected);
  return std::abs(actual - expected) <=
         tolerance.relative * std::max({std::abs(expected), tolerance.floor, least_normal});
}

/// The first few differences, a line each.
std::string differences(const Array& actual, const Array& expected, Tolerance tolerance) {
  if (actual.bytes == expected.bytes) return {};
  const auto components = static_cast<std::size_t>(expected.shape[3]);
  const auto width = static_cast<std::size_t>(expected.shape[2]);
  std::string lines;
  for (std::size_t index = 0; index < expected.count() && lines.size() < 400; ++index) {
    if (close(actual, expected, index, tolerance)) continue;
    const std::size_t cell = index / components;
    lines += fmt::format("  x {}, row {}, component {}: {} instead of {}\n", cell % width, cell / width,
                         index % components, actual.at(index), expected.at(index));
  }
  return lines;
}

/// Closes the devices while their drivers are still whole, which they may not be once `main` has returned.
class Devices : public testing::Environment {
 public:
  const PluginDevice& of(const Subject& subject) {
    return open_.try_emplace(subject.name, subject.plugin, subject.options).first->second;
  }
  void TearDown() override { open_.clear(); }

 private:
  std::map<std::string, PluginDevice> open_;
};

Devices* const kDevices = static_cast<Devices*>(testing::AddGlobalTestEnvironment(new Devices));

}  // namespace

std::vector<Array> interpreted(const ir::Kernel& kernel, const Call& call) {
  ir::HostArguments arguments{.grid = call.grid, .scalars = call.scalars};
  for (const Array& input : call.inputs) arguments.inputs.push_back({input.bytes.data(), input.shape});
  std::vector<Array> results = blank_outputs(kernel, call);
  std::vector<void*> outputs(results.size());
  std::ranges::transform(results, outputs.begin(), [](Array& result) { return result.bytes.data(); });
  ir::interpret(kernel, arguments, outputs);
  return results;
}

ir::Kernel outline_for(const Call& call, std::vector<ir::Output> outputs) {
  ir::Kernel kernel{.outputs = std::move(outputs), .relaxed = false};
  std::ranges::transform(call.grid, kernel.grid.begin(), ir::Bounds::exactly);
  for (const Array& input : call.inputs) kernel.inputs.push_back(input.declared());
  return kernel;
}

ir::Kernel with_any_shape(ir::Kernel outline) {
  outline.grid.fill({1, ir::kMaxAxis});
  for (ir::Input& input : outline.inputs) std::ranges::fill(input.shape, ir::Bounds{0, ir::kMaxAxis});
  return outline;
}

const PluginDevice& Backend::device() { return kDevices->of(GetParam()); }

bool Backend::must_run(ir::Type type) { return GetParam().wide_types || size_of(type) == 4; }

bool Backend::must_run(ir::Op op, ir::Type type) {
  if (!must_run(type) || (op == ir::Op::fma && !GetParam().wide_types)) return false;
  return GetParam().f64_fma || type != ir::Type::f64 || op != ir::Op::fma;
}

testing::AssertionResult Backend::agrees(const PluginDevice::Program& program, const ir::Kernel& kernel,
                                         const Call& call, Tolerance tolerance) {
  return agrees_on(device(), program, kernel, call, tolerance);
}

testing::AssertionResult agrees_on(const PluginDevice& device, const PluginDevice::Program& program,
                                   const ir::Kernel& kernel, const Call& call, Tolerance tolerance) {
  const std::vector<Array> expected = interpreted(kernel, call);
  const std::vector<Array> actual = device.run(program, kernel, call);
  for (std::size_t output = 0; output < expected.size(); ++output) {
    const std::string lines = differences(actual[output], expected[output], tolerance);
    if (lines.empty()) continue;
    return testing::AssertionFailure() << "output " << output << " differs:\n"
                                       << lines << ir::print(kernel).substr(0, 4000);
  }
  return testing::AssertionSuccess();
}

INSTANTIATE_TEST_SUITE_P(, Backend, testing::ValuesIn(subjects()), testing::PrintToStringParamName());

}  // namespace polykern::test
