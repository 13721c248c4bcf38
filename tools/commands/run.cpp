#include <fmt/format.h>
#include <polykern/io.hpp>
#include <polykern/polykern.hpp>

#include <concepts>
#include <csignal>
#include <optional>
#include <set>
#include <utility>

#include "core/io/files.hpp"
#include "core/io/json.hpp"
#include "tools/commands/commands.hpp"
#include "tools/common/progress.hpp"
#include "tools/formats/files.hpp"
#include "tools/formats/json_reader.hpp"
#include "tools/formats/json_writer.hpp"

namespace polykern::tools {
namespace {

using formats::Location;

/// Well past the library's own limit, which has the better message.
constexpr std::size_t kMaxKernelFile = std::size_t{1} << 26U;

/// For a text that is not valid JSON, which of the two mistakes to report.
bool is_meant_as_file(const std::string& text) {
  std::error_code absent;
  return text.find_first_of("[{\"") != text.find_first_not_of(" \t\r\n") ||
         std::filesystem::exists(Location(text).path, absent);
}

/// Beyond 2^53 it is a fraction, as in JavaScript, if that changes nothing. The call refuses any other.
template <std::integral T>
Argument integer_argument(T number) {
  const auto rounded = static_cast<double>(number);
  return static_cast<long double>(number) == rounded ? number_argument(rounded) : Argument(number);
}

/// From a JSON literal, or the name of a file.
formats::Contents load_value(const std::string& text, const Device& device, const ReadOptions& options) {
  const bool word = text == "NaN" || text == "Infinity" || text == "-Infinity";
  try {
    return formats::parse_contents(device, word ? json_string(text) : text, options);
  } catch (const InvalidError& error) {
    if (!is_meant_as_file(text)) formats::refuse("'{:.60}' is not a valid value: {}", text, error.what());
  }
  return formats::read_contents(device, Location(text), options);
}

/// What has no axes is a number or a boolean.
Argument as_argument(const Tensor& tensor) {
  if (tensor.shape().rank() > 0) return tensor;
  if (tensor.dtype() == DType::boolean) return tensor.item<bool>();
  if (tensor.dtype() == DType::i64) return integer_argument(tensor.item<std::int64_t>());
  if (tensor.dtype() == DType::u64) return integer_argument(tensor.item<std::uint64_t>());
  return number_argument(tensor.item<double>());
}

ReadOptions reading(const RunOptions& options, bool writable) {
  return {.precision = options.precision.empty() ? Precision::automatic : to_precision(options.precision),
          .decimal_mark = options.decimal_mark,
          .writable = writable};
}

enum class Purpose : std::uint8_t { run, export_ };

formats::Contents load(const std::string& value, const Device& device, const ReadOptions& how, Purpose purpose) {
  formats::Contents contents = load_value(value, device, how);
  const Shape shape = contents.tensor.shape();
  if (purpose == Purpose::run || !contents.inferred || shape.rank() == 0) return contents;
  // Exported code is for any values, so those of the example must not choose its types.
  const DType dtype = how.precision == Precision::double_ ? DType::f64 : DType::f32;
  return {device.tensor(std::vector<std::byte>(shape.count() * size_of(dtype)), dtype, shape)};
}

Kernel make_kernel(const Device& device, const RunOptions& options, Purpose purpose) {
  const std::string source = read_file(options.kernel, kMaxKernelFile);
  const ReadOptions how = reading(options, false);
  Settings settings{.graphical = options.graphical, .precision = how.precision};
  if (!options.sizes.empty()) settings.output = to_output(options.sizes);
  for (const auto& constant : options.constants) {
    settings.constants.emplace(constant.first, about(fmt::format("constant '{}'", constant.first), [&] {
                                 return as_argument(load(constant.second, device, how, purpose).tensor);
                               }));
  }
  for (const auto& [name, file] : options.writable) settings.writable.push_back(name);
  return about(options.kernel, [&] { return device.kernel(source, settings, {options.kernel.c_str(), 0}); });
}

/// What the command line says of a call.
struct Request {
  Request(const Device& device, const RunOptions& options, Purpose purpose)
      : kernel(make_kernel(device, options, purpose)) {
    const std::vector<std::string> parameters = kernel.parameters();
    for (const std::string& value : options.arguments) {
      const std::size_t index = arguments.size();
      const std::string name = index < parameters.size() ? parameters[index] : std::to_string(index + 1);
      const bool changes = options.writable.contains(name);
      const formats::Contents contents = about(fmt::format("argument '{}'", name),
                                               [&] { return load(value, device, reading(options, changes), purpose); });
      arguments.push_back(changes ? Argument(contents.tensor) : as_argument(contents.tensor));
      if (!changes) continue;
      writable.emplace(name, contents.tensor);
      const std::string& file = options.writable.at(name);
      const Location source(value);
      if (std::error_code absent;
          !file.empty() && std::filesystem::is_regular_file(source.path, absent) && source == Location(file))
        in_place.insert(name);
    }
  }

  Kernel kernel;
  std::vector<Argument> arguments;
  std::map<std::string, Tensor> writable;
  /// Those of the writable ones that go back to the file that they came from.
  std::set<std::string> in_place;
};

/// Refuses a file that is the kernel's own, or that two outputs would go to.
void require_separate_files(const RunOptions& options) {
  std::vector<Location> taken;
  const auto take = [&](const std::string& file) {
    if (file.empty()) return;
    const Location location(file);
    if (formats::same_file(location.path, options.kernel))
      formats::refuse("cannot write {}: it is the kernel's source", file);
    for (const Location& other : taken) {
      const bool overlap = location.part == other.part || location.part.empty() || other.part.empty();
      if (overlap && formats::same_file(location.path, other.path)) formats::refuse("{} is named twice", file);
    }
    taken.push_back(location);
  };
  take(options.result_file);
  for (const auto& [name, file] : options.writable) take(file);
}

/// A wrong name for a file is refused before the kernel runs.
void require_formats(const RunOptions& options, const Request& request) {
  if (!options.result_file.empty()) formats::require_output_format(Location(options.result_file));
  for (const auto& [name, file] : options.writable) {
    if (!file.empty() && !request.in_place.contains(name)) formats::require_output_format(Location(file));
  }
}

/// No file changes until all are written, and all else is printed.
void deliver(const RunOptions& options, const Request& request, const Tensor& result) {
  formats::Transaction files;
  std::vector<std::pair<std::string, std::string>> printed;
  const auto add = [&](const std::string& name, const Tensor& tensor, const std::string& file, bool in_place) {
    if (file.empty()) return printed.emplace_back(name, formats::encode_json(tensor)).second.pop_back();
    // A reader that has gone must not end the process while it has temporary files to remove.
    std::signal(SIGPIPE, SIG_IGN);
    const Progress progress("writing " + file);
    if (in_place) return formats::write_back(files, Location(file), tensor, reading(options, true));
    formats::write_contents(files, Location(file), tensor);
  };
  for (const auto& [name, tensor] : request.writable)
    add(name, tensor, options.writable.at(name), request.in_place.contains(name));
  add("result", result, options.result_file, false);

  if (printed.size() == 1 && options.result_file.empty()) {
    fmt::print("{}\n", printed.front().second);
  } else if (!printed.empty()) {
    // The JSON library would hold a value for each number, and write an f32 with the digits of an f64.
    for (const char* before = "{"; const auto& [name, json] : printed)
      fmt::print("{}{}: {}", std::exchange(before, ", "), json_string(name), json);
    fmt::print("}}\n");
  }
  flush_standard_output();
  files.commit();
}

}  // namespace

bool run(const CommonOptions& common, const RunOptions& options) {
  require_separate_files(options);
  const Device device(common.device);
  std::optional<Progress> progress(std::in_place, "reading the inputs");
  const Request request(device, options, Purpose::run);
  require_formats(options, request);
  progress->show("running " + options.kernel);
  const Tensor result = about(options.kernel, [&] {
    const Tensor cells = request.kernel.apply(request.arguments).result;
    device.wait();
    return cells;
  });
  progress.reset();

  deliver(options, request, result);
  return true;
}

bool export_code(const RunOptions& options, const std::string& target) {
  require_separate_files(options);
  // The arguments only give their types and shapes, so no other device need be opened.
  const Device device({.backend = "reference"});
  const Request request(device, options, Purpose::export_);
  const std::string code = about(options.kernel, [&] { return request.kernel.export_code(target, request.arguments); });
  if (options.result_file.empty()) {
    fmt::print("{}", code);
  } else {
    formats::Transaction file;
    file.write(options.result_file, code);
    file.commit();
  }
  return true;
}

}  // namespace polykern::tools
