// Runs cases for check.js, one for each line of standard input, so that devices stay open and a crash names its case.
//
//   {"file": ..., "backend": ..., "options": {...}}   ->   {"outcome": "passed", "detail": ""}
//
// With `"tell": true` it judges nothing, and adds the kernel's outputs under "expect".
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <array>
#include <iostream>

#include "tools/backends.hpp"
#include "tools/conformance/judge.hpp"
#include "tools/formats/json_reader.hpp"
#include "tools/formats/json_writer.hpp"

namespace polykern::tools {
namespace {

std::string outputs_of(const Case& test, const Device& device) {
  const Results results = device.kernel(test.source, test.settings).apply(test.arguments);
  if (results.map.empty()) return encode_json(results.result);
  std::string text = R"({"result": )" + encode_json(results.result);
  for (const auto& [name, output] : results.map)
    text += fmt::format(", {}: {}", json_string(name), encode_json(output));
  return text + '}';
}

std::string answer(const Json& request, const Device& device) {
  const Case test = read_cases(request.at("file").get<std::string>(), device).at(0);
  if (request.value("tell", false))
    return fmt::format(R"({{"outcome": "passed", "expect": {}}})", outputs_of(test, device));
  constexpr std::array kOutcomes{"passed", "failed", "declined"};
  const Verdict verdict = judge(test, device, backend_name(request.at("backend")));
  return fmt::format(R"({{"outcome": "{}", "detail": {}}})", kOutcomes.at(static_cast<std::size_t>(verdict.outcome)),
                     json_string(verdict.detail));
}

void serve() {
  std::map<std::string, Device> devices;
  for (std::string line; std::getline(std::cin, line);) {
    try {
      const Json request = Json::parse(line);
      DeviceOptions options{.backend = request.at("backend")};
      if (request.contains("options"))
        request["options"].get_to(options.backend_options[backend_name(options.backend)]);
      std::string text = answer(request, devices.try_emplace(line, options).first->second);
      std::erase(text, '\n');
      std::cout << text;
    } catch (const std::exception& error) {
      std::cout << fmt::format(R"({{"outcome": "failed", "detail": {}}})", json_string(error.what()));
    }
    std::cout << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace polykern::tools

int main() { polykern::tools::serve(); }  // NOLINT(bugprone-exception-escape): check.js reports a crash.
