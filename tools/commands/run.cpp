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

/// What the command line says of a call.
struct Request {
  Request(const Device& device, const RunOptions& options)
      : source(read_file(options.kernel)), settings{.graphical = options.graphical} {
    if (!options.sizes.empty()) settings.output = to_output(options.sizes);
    if (!options.precision.empty()) settings.precision = to_precision(options.precision);
    const auto load = [&](const std::string& value) { return load_value(value, device, settings.precision); };
    for (const auto& [name, value] : options.constants) settings.constants.emplace(name, load(value));
    for (const std::string& value : options.arguments) arguments.push_back(load(value));
  }

  std::string source;
  Settings settings;
  std::vector<Argument> arguments;
};

Tensor compute(const Device& device, const RunOptions& options) {
  Progress progress("reading the inputs");
  const Request request(device, options);
  progress.show("running " + options.kernel);
  return about(options.kernel, [&] {
    Tensor result = device.kernel(request.source, request.settings).apply(request.arguments).result;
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

bool export_code(const RunOptions& options, const std::string& target) {
  // The arguments only give their types and shapes, so no other device need be opened.
  const Device device({.backend = "reference"});
  const Request request(device, options);
  const std::string code = about(options.kernel, [&] {
    return device.kernel(request.source, request.settings).export_code(target, request.arguments);
  });
  if (options.result_file.empty()) {
    fmt::print("{}", code);
  } else {
    write_file(options.result_file, code);
  }
  return true;
}

}  // namespace polykern::tools
