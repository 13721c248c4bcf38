#include <fmt/format.h>
#include <polykern/polykern.hpp>

#include "tools/commands/commands.hpp"
#include "tools/formats/files.hpp"
#include "tools/formats/json_reader.hpp"
#include "tools/formats/json_writer.hpp"
#include "tools/formats/values.hpp"
#include "tools/progress.hpp"

namespace polykern::tools {
namespace {

/// Well past the library's own limit, which has the better message.
constexpr std::size_t kMaxKernelFile = std::size_t{1} << 26U;

Kernel make_kernel(const Device& device, const RunOptions& options, Precision precision) {
  const std::string source = read_file(options.kernel, kMaxKernelFile);
  Settings settings{.graphical = options.graphical, .precision = precision};
  if (!options.sizes.empty()) settings.output = to_output(options.sizes);
  for (const auto& [name, value] : options.constants)
    settings.constants.emplace(name, load_value(value, device, precision));
  for (const auto& [name, file] : options.writable) settings.writable.push_back(name);
  return about(options.kernel, [&] { return device.kernel(source, settings); });
}

/// What the command line says of a call.
struct Request {
  Request(const Device& device, const RunOptions& options)
      : precision(options.precision.empty() ? Precision::automatic : to_precision(options.precision)),
        kernel(make_kernel(device, options, precision)) {
    const std::vector<std::string> parameters = kernel.parameters();
    for (const std::string& value : options.arguments) {
      const std::size_t index = arguments.size();
      if (index < parameters.size() && options.writable.contains(parameters[index])) {
        arguments.emplace_back(
            writable.emplace(parameters[index], load_tensor(value, device, precision)).first->second);
      } else {
        arguments.push_back(load_value(value, device, precision));
      }
    }
  }

  Precision precision;
  Kernel kernel;
  std::vector<Argument> arguments;
  std::map<std::string, Tensor> writable;
};

/// The writable arguments are its map.
Results compute(const Device& device, const RunOptions& options) {
  Progress progress("reading the inputs");
  const Request request(device, options);
  progress.show("running " + options.kernel);
  return about(options.kernel, [&] {
    Results results{request.kernel.apply(request.arguments).result, request.writable};
    device.wait();
    return results;
  });
}

}  // namespace

bool run(const CommonOptions& common, const RunOptions& options) {
  const Device device(common.device);
  // A wrong name for a file is refused before any work is done.
  std::map<std::string, ResultFile> files;
  if (!options.result_file.empty()) files.try_emplace(options.result_file, options.result_file);
  for (const auto& [name, file] : options.writable) {
    if (!file.empty() && !files.try_emplace(file, file).second) throw std::runtime_error(file + " is named twice");
  }
  const Results results = compute(device, options);

  std::vector<std::string> members;
  const auto deliver = [&](const std::string& name, const Tensor& tensor, const std::string& file) {
    if (file.empty()) {
      std::string json = encode_json(tensor);
      json.pop_back();
      members.push_back(fmt::format("{}: {}", json_string(name), json));
    } else {
      const Progress progress("writing " + file);
      files.at(file).write(tensor);
    }
  };
  for (const auto& [name, tensor] : results.map) deliver(name, tensor, options.writable.at(name));
  if (members.empty() && options.result_file.empty()) {
    fmt::print("{}", encode_json(results.result));
    return true;
  }
  deliver("result", results.result, options.result_file);
  if (!members.empty()) fmt::print("{{{}}}\n", fmt::join(members, ", "));
  return true;
}

bool export_code(const RunOptions& options, const std::string& target) {
  // The arguments only give their types and shapes, so no other device need be opened.
  const Device device({.backend = "reference"});
  const Request request(device, options);
  const std::string code = about(options.kernel, [&] { return request.kernel.export_code(target, request.arguments); });
  if (options.result_file.empty()) {
    fmt::print("{}", code);
  } else {
    write_file(options.result_file, code);
  }
  return true;
}

}  // namespace polykern::tools
