#include "tools/formats/values.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "tools/formats/files.hpp"
#include "tools/formats/images.hpp"
#include "tools/formats/json_reader.hpp"
#include "tools/formats/json_writer.hpp"
#include "tools/formats/npy.hpp"
#include "tools/text.hpp"

namespace polykern::tools {
namespace {

std::string extension_of(const std::filesystem::path& path) { return lower_case(path.extension().string()); }

/// `from_json` takes JSON text.
template <typename Value>
Value load(const std::string& text, const Device& device, Precision precision, const auto& from_json,
           const auto& from_npy) {
  const auto from_file = [&](const auto& decode, const auto&... options) -> Value {
    const std::string bytes = read_file(text);
    return about(text, [&] { return decode(bytes, options...); });
  };
  const std::string extension = extension_of(text);
  if (extension == ".json") return from_file(from_json);
  if (extension == ".npy") return from_file(from_npy, device, precision);
  if (extension == ".png") return from_file(decode_png, device);
  if (extension == ".jpg" || extension == ".jpeg") return from_file(decode_jpeg, device);
  if (text == "NaN" || text == "Infinity" || text == "-Infinity") return from_json(json_string(text));
  return about(fmt::format("'{:.60}' is not a .json, .npy, .png or .jpg file, nor a valid JSON value", text),
               [&] { return from_json(text); });
}

auto encoder_for(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".json") return &encode_json;
  if (extension == ".npy") return &encode_npy;
  if (extension == ".png") return &encode_png;
  throw std::runtime_error(fmt::format("cannot write {}: the name must end in .json, .npy or .png", path.string()));
}

}  // namespace

Argument load_value(const std::string& text, const Device& device, Precision precision) {
  return load<Argument>(
      text, device, precision, [&](std::string_view json) { return decode_json(json, device); }, decode_npy);
}

Tensor load_tensor(const std::string& text, const Device& device, Precision precision) {
  return load<Tensor>(
      text, device, precision, [&](std::string_view json) { return decode_json_tensor(json, device, precision); },
      decode_npy_tensor);
}

ResultFile::ResultFile(std::filesystem::path path) : path_(std::move(path)), encode_(encoder_for(path_)) {}

void ResultFile::write(const Tensor& result) const { write_file(path_, encode_(result)); }

}  // namespace polykern::tools
