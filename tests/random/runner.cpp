// Runs cases for check.js, one for each line of standard input, so that devices stay open and a crash names its case.
//
//   {"file": ..., "backend": ..., "options": {...}}   ->   {"outcome": "passed", "detail": ""}
//
// With `"tell": true` it judges nothing, and adds "outputs", which has the JSON text of each by name. With
// `"guard": "before"` or `"after"`, the tensors are borrowed from memory that has a forbidden page there. A decline
// comes with the features that the device "lacks", and whether it is allowed is left to declines.js. With
// `"export": "js"` it runs nothing, and adds the "code" for exported.js to judge, unless the kernel is rightly refused.
#include <nlohmann/json.hpp>

#include <array>
#include <fstream>
#include <iostream>

#include "core/io/json.hpp"
#include "tests/core/memory/guarded_memory.hpp"
#include "tools/common/backends.hpp"
#include "tools/conformance/judge.hpp"
#include "tools/formats/json_reader.hpp"
#include "tools/formats/json_writer.hpp"

namespace polykern::tools {
namespace {

Report outputs_of(const Case& test, const Device& device) {
  const Results results = device.kernel(test.source, test.settings).apply(test.arguments);
  Report outputs{{"result", formats::encode_json(results.result)}};
  for (const auto& [name, output] : results.map) outputs[name] = formats::encode_json(output);
  return outputs;
}

Report exported(const Case& test, const Device& device, const std::string& target) try {
  const Kernel kernel = device.kernel(test.source, test.settings);
  return {{"code", kernel.export_code(target, test.arguments)},
          {"parameters", kernel.parameters()},
          {"doubles", test.doubles}};
} catch (const InvalidError& error) {
  return {{"outcome", test.refusal ? "passed" : "failed"}, {"detail", error.what()}};
}

/// Gives the memory that the arguments now stand for.
template <typename... Elements>
std::vector<std::shared_ptr<void>> guard_arguments(const Json& request, const Device& device, Case& test) {
  std::vector<std::shared_ptr<void>> memory;
  const Json values = Json::parse(std::ifstream(request.at("file").get<std::string>())).at(0).at("args");
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!values[index].is_object() || values[index].contains("image")) continue;
    const Tensor tensor = to_tensor(values[index], device, test.settings.precision);
    const auto borrow = [&]<typename T>(T) {
      const GuardedMemory<T> guarded(tensor.shape().count(), request.at("guard") == "after");
      const Tensor borrowed = device.borrow(guarded.elements, tensor.shape());
      if (borrowed.dtype() != tensor.dtype()) return;
      tensor.read(guarded.elements);
      test.arguments.at(index) = borrowed;
      memory.push_back(guarded.pages);
    };
    (borrow(Elements{}), ...);
  }
  return memory;
}

/// Asking opens every backend, so it is done once for all of a target's devices.
const Features& lacking(const std::string& target, const Device& device) {
  static std::map<std::string, Features> known;
  if (!known.contains(target)) known.emplace(target, features_lacking(selected_device(device)));
  return known.at(target);
}

Report answer(const Json& request, const Device& device) {
  Case test = read_cases(request.at("file").get<std::string>(), device).at(0);
  if (request.contains("export")) return exported(test, device, request["export"]);
  std::vector<std::shared_ptr<void>> memory;
  if (request.contains("guard")) {
    memory = guard_arguments<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::int32_t, std::uint32_t, float,
                             double>(request, device, test);
  }
  if (request.value("tell", false)) return {{"outcome", "passed"}, {"outputs", outputs_of(test, device)}};
  constexpr std::array kOutcomes{"passed", "failed", "declined"};
  test.may_decline = {backend_name(request.at("backend"))};
  const Verdict verdict = judge(test, device, test.may_decline.front(), {});
  Report report{{"outcome", kOutcomes.at(static_cast<std::size_t>(verdict.outcome))}, {"detail", verdict.detail}};
  if (verdict.outcome == Outcome::declined) report["lacks"] = lacking(request.value("target", ""), device);
  return report;
}

void serve() {
  std::map<std::string, Device> devices;
  for (std::string line; std::getline(std::cin, line);) {
    try {
      const Json request = Json::parse(line);
      DeviceOptions options{.backend = request.at("backend")};
      if (request.contains("options"))
        request["options"].get_to(options.backend_options[backend_name(options.backend)]);
      std::cout << json_text(answer(request, devices.try_emplace(line, options).first->second));
    } catch (const std::exception& error) {
      std::cout << json_text({{"outcome", "failed"}, {"detail", error.what()}});
    }
    std::cout << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace polykern::tools

int main() { polykern::tools::serve(); }  // NOLINT(bugprone-exception-escape): check.js reports a crash.
