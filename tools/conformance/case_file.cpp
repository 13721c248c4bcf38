#include "tools/conformance/case_file.hpp"

#include <nlohmann/json.hpp>

#include <limits>
#include <stdexcept>

#include "tools/formats/files.hpp"
#include "tools/formats/json_reader.hpp"

namespace polykern::tools {
namespace {

using Strings = std::vector<std::string>;
using StringsByName = std::map<std::string, std::string>;

constexpr std::int64_t kLargest = std::numeric_limits<std::int32_t>::max();

Expected to_expected(const Json& nested) {
  Expected expected{.shape = shape_of(nested)};
  expected.numbers = numbers_of(nested, expected.shape);
  return expected;
}

std::map<std::string, Expected> to_outputs(const Json& expect, const StringsByName& map, const Strings& writable) {
  if (map.empty() && (writable.empty() || !expect.is_object())) return {{"result", to_expected(expect)}};
  std::map<std::string, Expected> outputs;
  if (writable.empty() || expect.contains("result")) outputs.emplace("result", to_expected(expect.at("result")));
  for (const auto& [name, source] : map) outputs.emplace(name, to_expected(expect.at(name)));
  for (const std::string& name : writable) {
    if (expect.contains(name)) outputs.emplace(name, to_expected(expect[name]));
  }
  if (outputs.empty()) throw std::runtime_error("it names no output");
  if (outputs.size() != expect.size())
    throw std::runtime_error("it names an output that the map does not, nor `writable`");
  return outputs;
}

StringsByName to_map(const Json& json) {
  if (json.is_object()) return json.get<StringsByName>();
  StringsByName by_position;
  for (const std::string& helper : json.get<Strings>()) by_position.emplace(std::to_string(by_position.size()), helper);
  return by_position;
}

Refusal to_refusal(const Json& error) {
  require_known_keys(error, {"mentions", "line"});
  Refusal refusal{.mentions = error.value("mentions", Strings())};
  if (error.contains("line")) refusal.line = static_cast<int>(to_whole(error["line"], 1, kLargest));
  return refusal;
}

Tactic to_tactic(const std::string& name) {
  if (name == "speed") return Tactic::speed;
  if (name == "balanced") return Tactic::balanced;
  if (name == "precision") return Tactic::precision;
  throw std::runtime_error("the tactic '" + name + "' is none of speed, balanced and precision");
}

std::vector<ArgumentType> to_argument_types(const Json& types) {
  std::vector<ArgumentType> result;
  if (types.is_object()) {
    for (const auto& [name, type] : types.get<StringsByName>()) result.emplace_back(name, type);
  } else {
    for (const std::string& type : types.get<Strings>()) result.emplace_back(type);
  }
  return result;
}

Settings to_settings(const Json& json, const Device& device) {
  require_known_keys(
      json, {"output", "constants", "argumentTypes", "constantTypes", "returnType", "graphical", "loopMaxIterations",
             "strictIntegers", "precision", "optimizeFloatMemory", "tactic", "dynamicOutput", "dynamicArguments",
             "randomSeed", "fixIntegerDivisionAccuracy", "debug", "nativeFunctions", "injectedNative", "writable"});

  Settings settings{
      .injected_native = json.value("injectedNative", ""),
      .graphical = json.value("graphical", false),
      .return_type = json.value("returnType", ""),
      .constant_types = json.value("constantTypes", StringsByName()),
      .strict_integers = json.value("strictIntegers", false),
      .fix_integer_division_accuracy = json.value("fixIntegerDivisionAccuracy", true),
      .tactic = to_tactic(json.value("tactic", "balanced")),
      .precision = json.contains("precision") ? to_precision(json.value("precision", "")) : Precision::automatic,
      .optimize_float_memory = json.value("optimizeFloatMemory", false),
      .dynamic_output = json.value("dynamicOutput", false),
      .dynamic_arguments = json.value("dynamicArguments", false),
      .debug = json.value("debug", false),
      .writable = json.value("writable", Strings())};
  if (json.contains("output")) {
    std::vector<std::int64_t> sizes;
    for (const Json& size : as_list(json["output"])) sizes.push_back(to_whole(size, -kLargest, kLargest));
    settings.output = to_output(sizes);
  }
  if (json.contains("constants")) {
    for (const auto& [name, value] : json["constants"].get_ref<const Json::object_t&>()) {
      settings.constants.emplace(name, to_argument(value, device));
    }
  }
  if (json.contains("argumentTypes")) settings.argument_types = to_argument_types(json["argumentTypes"]);
  if (json.contains("randomSeed")) settings.random_seed = to_whole(json["randomSeed"], 0, std::int64_t{1} << 53U);
  for (const Json& native : json.value("nativeFunctions", Json::array())) {
    require_known_keys(native, {"name", "source", "portable"});
    settings.native_functions.push_back({native.at("name"), native.at("source"), native.value("portable", "")});
  }
  if (json.contains("loopMaxIterations")) {
    settings.loop_max_iterations = static_cast<std::uint32_t>(to_whole(json["loopMaxIterations"], 0, kLargest));
  }
  return settings;
}

bool has_f64(const Json& values) {
  return std::ranges::any_of(values,
                             [](const Json& value) { return value.is_object() && value.value("dtype", "") == "f64"; });
}

Case to_case(const Json& json, const Device& device) {
  require_known_keys(json, {"name", "source", "functions", "map", "settings", "args", "expect", "tolerance", "error",
                            "needs", "mayDecline"});
  Case test;
  json.at("name").get_to(test.name);
  json.at("source").get_to(test.source);
  test.settings = about("settings", [&] { return to_settings(json.at("settings"), device); });
  for (const std::string& helper : json.value("functions", Strings())) test.settings.functions.emplace_back(helper);
  const StringsByName map = to_map(json.value("map", Json::object()));
  for (const auto& [name, helper] : map) test.settings.map.emplace_back(name, helper);
  test.needs = json.value("needs", Features());
  require_known(test.needs);
  test.may_decline = json.value("mayDecline", Strings());
  if (json.contains("args")) {
    for (const Json& value : as_list(json["args"])) {
      if (!test.settings.writable.empty() && value.is_structured()) {
        test.tensors.emplace(test.arguments.size(), to_tensor(value, device, test.settings.precision));
      }
      test.arguments.push_back(to_argument(value, device));
    }
  }
  test.doubles = test.settings.precision == Precision::double_ || test.settings.return_type == "f64" ||
                 has_f64(json.value("args", Json::array())) ||
                 has_f64(json["settings"].value("constants", Json::object()));
  if (json.contains("tolerance")) test.tolerance = json["tolerance"].get<double>();
  if (json.contains("expect") == json.contains("error")) {
    throw std::runtime_error("a case needs either 'expect' or 'error'");
  }
  if (json.contains("error")) {
    test.refusal = about("error", [&] { return to_refusal(json["error"]); });
  } else {
    test.outputs = about("expect", [&] { return to_outputs(json["expect"], map, test.settings.writable); });
    if (test.doubles) test.needs.emplace("f64");
    if (!test.settings.writable.empty()) test.needs.emplace("scatter");
  }
  return test;
}

}  // namespace

std::vector<Case> read_cases(const std::filesystem::path& path, const Device& device) {
  std::vector<Case> cases;
  read_entries(path, [&](const Json& entry) {
    cases.push_back(to_case(entry, device));
    cases.back().file = path.filename().string();
  });
  return cases;
}

}  // namespace polykern::tools
