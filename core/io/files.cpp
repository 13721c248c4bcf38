#include "core/io/files.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <variant>

#include "core/io/errors.hpp"
#include "core/io/json.hpp"
#include "core/io/npy.hpp"
#include "core/io/npz.hpp"
#include "core/io/pictures.hpp"
#include "core/io/table.hpp"
#include "core/io/text.hpp"

namespace polykern::formats {
namespace {

enum class ArrayFormat : std::uint8_t { npy, npz, json, table };
using Format = std::variant<ArrayFormat, PictureFormat>;

constexpr auto kOutputFormats = std::to_array<std::pair<std::string_view, Format>>({{".npy", ArrayFormat::npy},
                                                                                    {".npz", ArrayFormat::npz},
                                                                                    {".json", ArrayFormat::json},
                                                                                    {".csv", ArrayFormat::table},
                                                                                    {".tsv", ArrayFormat::table},
                                                                                    {".png", PictureFormat::png},
                                                                                    {".tif", PictureFormat::tiff},
                                                                                    {".tiff", PictureFormat::tiff},
                                                                                    {".jpg", PictureFormat::jpeg},
                                                                                    {".jpeg", PictureFormat::jpeg},
                                                                                    {".bmp", PictureFormat::bmp},
                                                                                    {".webp", PictureFormat::webp}});

/// Text under another extension has a format of its own, in which rows of numbers may mean anything. A pipe has none.
constexpr auto kTableExtensions =
    std::to_array<std::string_view>({".csv", ".tsv", ".txt", ".dat", ".tab", ".out", ".prn", ""});

std::string extension_of(const Location& location) { return in_lower_case(location.path.extension().string()); }

Format input_format(std::string_view bytes, const Location& location) {
  if (bytes.empty()) refuse("it is empty");
  if (bytes.starts_with(kNpyMagic)) return ArrayFormat::npy;
  if (is_zip(bytes)) return ArrayFormat::npz;
  if (const std::optional<PictureFormat> picture = picture_format_of(bytes)) return *picture;

  const std::string head = decode_text(std::string(bytes.substr(0, 4096)));
  const std::string extension = extension_of(location);
  if (std::ranges::none_of(head, [](unsigned char letter) { return letter < '\t'; })) {
    if (extension == ".json") return ArrayFormat::json;
    const std::string_view start =
        std::string_view(head).substr(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
    // A header may start with a unit in brackets.
    const bool nests =
        start.starts_with('[') && start.find_first_not_of("[ \t\r\n") == start.find_first_of("-0123456789\"]");
    if (std::ranges::count(kTableExtensions, extension) > 0)
      return nests || start.starts_with('{') ? ArrayFormat::json : ArrayFormat::table;
  }
  refuse(
      "its format is unknown; polykern reads .npy, .npz, .json, tables (.csv, .tsv, .txt), PNG, JPEG, TIFF, BMP and "
      "WebP");
}

Format output_format(const Location& location) {
  const auto* const found =
      std::ranges::find(kOutputFormats, extension_of(location), &decltype(kOutputFormats)::value_type::first);
  if (found == kOutputFormats.end())
    refuse("the name must end in .npy, .npz, .json, .csv, .tsv, .png, .tif, .jpg, .bmp or .webp");
  return found->second;
}

void require_whole_file(const Location& location, const Format& format) {
  if (!location.part.empty() && format != Format(ArrayFormat::npz))
    refuse("only an array of an .npz file can be written by itself");
}

Contents decode(std::string bytes, const Location& location, const Device& device, const ReadOptions& options) {
  const Format format = input_format(bytes, location);
  if (const auto* picture = std::get_if<PictureFormat>(&format))
    return {decode_picture(bytes, *picture, location.part, device)};
  if (format == Format(ArrayFormat::npz)) return decode_npy(extract_npy(bytes, location.part), device);
  if (!location.part.empty()) refuse("it holds a single array, so it has no part '{}'", location.part);
  if (format == Format(ArrayFormat::npy)) return decode_npy(bytes, device);
  const std::string text = decode_text(std::move(bytes));
  return format == Format(ArrayFormat::json)
             ? decode_json(text, device, options)
             : Contents{.tensor = decode_table(text, device, options), .inferred = true};
}

/// A kernel in single precision refuses f64, though it can take a single number with all of its digits. No kernel
/// writes to booleans.
Contents for_kernels(Contents contents, const Device& device, const ReadOptions& options) {
  const Tensor& tensor = contents.tensor;
  if (options.writable && tensor.dtype() == DType::boolean)
    contents.tensor = device.tensor(tensor.to_vector<std::uint8_t>(), tensor.shape());
  const bool rounds = options.precision == Precision::single || options.precision == Precision::unsigned_;
  if (!rounds || tensor.dtype() != DType::f64 || (tensor.shape().rank() == 0 && !options.writable)) return contents;
  contents.tensor = device.tensor(tensor.to_vector<float>(), tensor.shape());
  return contents;
}

std::string encode(const Tensor& tensor, const Format& format, const Location& location,
                   const Transaction& transaction) {
  if (const auto* picture = std::get_if<PictureFormat>(&format)) return encode_picture(tensor, *picture);
  if (format == Format(ArrayFormat::npy)) return encode_npy(tensor);
  if (format == Format(ArrayFormat::json)) return encode_json(tensor);
  if (format == Format(ArrayFormat::table)) return encode_table(tensor, extension_of(location) == ".tsv" ? '\t' : ',');
  const std::string archive = transaction.read(location.path);
  return insert_npy(is_zip(archive) ? std::string_view(archive) : "", location.part, encode_npy(tensor));
}

std::string update(const Tensor& tensor, const Location& location, const Transaction& transaction,
                   const ReadOptions& options) {
  const std::string original = transaction.read(location.path);
  const Format format = input_format(original, location);
  require_whole_file(location, format);
  if (format == Format(ArrayFormat::npy)) return encode_npy(tensor, original);
  if (format == Format(ArrayFormat::npz))
    return insert_npy(original, location.part, encode_npy(tensor, extract_npy(original, location.part)));
  if (format == Format(ArrayFormat::json)) return update_json(decode_text(original), tensor);
  if (format == Format(ArrayFormat::table)) {
    const std::string text = decode_text(original);
    // Without a byte order mark, Excel would take the header for the system's own code page.
    return (text.size() != original.size() ? "\uFEFF" : "") + update_table(text, options.decimal_mark, tensor);
  }
  return encode(tensor, format, location, transaction);
}

std::string cannot_write(const Location& location) { return "cannot write " + location.path.string(); }

}  // namespace

Location::Location(const std::filesystem::path& name) : path(name) {
  if (std::error_code absent; std::filesystem::exists(name, absent)) return;
  for (const std::string_view ending : {".npz:", ".tif:", ".tiff:"}) {
    const std::size_t place = in_lower_case(name.native()).rfind(ending);
    if (place == std::string::npos) continue;
    path = name.native().substr(0, place + ending.size() - 1);
    part = name.native().substr(place + ending.size());
    return;
  }
}

Contents read_contents(const Device& device, const Location& location, const ReadOptions& options) {
  // A file of an unknown format may be a film, or have no end.
  std::string bytes = read_bytes(location.path, SIZE_MAX, [&](std::string_view head) { input_format(head, location); });
  return about("cannot read " + location.path.string(),
               [&] { return for_kernels(decode(std::move(bytes), location, device, options), device, options); });
}

Contents parse_contents(const Device& device, std::string_view json, const ReadOptions& options) {
  return for_kernels(decode_json(json, device, options), device, options);
}

void require_output_format(const Location& location) {
  about(cannot_write(location), [&] { require_whole_file(location, output_format(location)); });
}

void write_contents(Transaction& transaction, const Location& location, const Tensor& tensor) {
  require_output_format(location);
  transaction.write(location.path, about(cannot_write(location), [&] {
                      return encode(tensor, output_format(location), location, transaction);
                    }));
}

void write_back(Transaction& transaction, const Location& location, const Tensor& tensor, const ReadOptions& options) {
  transaction.write(location.path,
                    about(cannot_write(location), [&] { return update(tensor, location, transaction, options); }));
}

}  // namespace polykern::formats
