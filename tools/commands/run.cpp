#include <fmt/core.h>
#include <polykern/polykern.hpp>

#include "tools/commands/commands.hpp"
#include "tools/formats/files.hpp"
#include "tools/formats/json_reader.hpp"
#include "tools/formats/json_writer.hpp"
#include "tools/formats/values.hpp"
#include "tools/progress.hpp"

namespace polykern::tools {
namespace {

Tensor compute(const Device& device, const RunOptions& options) {
  Progress progress("reading the inputs");
  const std::string source = read_file(options.kernel);
  Settings settings{.graphical = options.graphical};
  if (!options.sizes.empty()) settings.output = to_output(options.sizes);
  for (const auto& [name, value] : options.constants) settings.constants.emplace(name, load_value(value, device));
  std::vector<Argument> arguments;
  arguments.reserve(options.arguments.size());
  for (const std::string& value : options.arguments) arguments.push_back(load_value(value, device));

  progress.show("running " + options.kernel);
  return about(options.kernel, [&] {
    Tensor result = device.kernel(source, settings).apply(arguments).result;
    device.wait();
    return result;
  });
}

}  // namespace

bool run(const CommonOptions& common, const RunOptions& options) {
  const Device device(common.device);
  if (options.result_file.empty()) {
    fmt::print("{}", encode_json(compute(device, options)));
    return true;
  }
  const ResultFile file(options.result_file);
  const Tensor result = compute(device, options);
  const Progress progress("writing " + options.result_file);
  file.write(result);
  return true;
}

}  // namespace polykern::tools
