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

Argument load_literal(const std::string& text, const Device& device) {
  if (text == "NaN" || text == "Infinity" || text == "-Infinity") return decode_json(json_string(text), device);
  return about(fmt::format("'{:.60}' is not a .json, .npy, .png or .jpg file, nor a valid JSON value", text),
               [&] { return decode_json(text, device); });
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
  const auto load = [&](auto decode, auto... options) -> Argument {
    const std::string bytes = read_file(text);
    return about(text, [&] { return decode(bytes, device, options...); });
  };
  const std::string extension = extension_of(text);
  if (extension == ".json") return load(decode_json);
  if (extension == ".npy") return load(decode_npy, precision);
  if (extension == ".png") return load(decode_png);
  if (extension == ".jpg" || extension == ".jpeg") return load(decode_jpeg);
  return load_literal(text, device);
}

ResultFile::ResultFile(std::filesystem::path path) : path_(std::move(path)), encode_(encoder_for(path_)) {}

void ResultFile::write(const Tensor& result) const { write_file(path_, encode_(result)); }

}  // namespace polykern::tools
