// Tensors from and to files: NumPy's, JSON, tables of text, and pictures. Link polykern::io, or polykern-io.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/device.hpp>
#include <polykern/error.hpp>
#include <polykern/settings.hpp>
#include <polykern/tensor.hpp>

#include <cstdint>
#include <filesystem>

namespace polykern::inline io {

/// What stands before the fraction of a number in a table.
enum class DecimalMark : std::uint8_t {
  automatic,  ///< The one that the table shows. If it could be either, the table is refused.
  point,
  comma,
};

/// How `read_file` chooses where a file leaves a choice.
struct ReadOptions {
  /// With `double_`, numbers in text become f64 wherever that is exact. With `single` or `unsigned_`, what would be
  /// f64 is rounded to f32.
  Precision precision = Precision::automatic;
  /// For tables.
  DecimalMark decimal_mark = DecimalMark::automatic;
  /// A kernel will change the tensor. So numbers in text become f64, which holds the fractions and the whole numbers
  /// that it may store, and the booleans of a NumPy file become u8.
  bool writable = false;
};

/// The numbers of a .npy, .npz, JSON, CSV, TSV or `savetxt` file, or the pixels of a PNG, JPEG, TIFF, BMP or WebP file
/// as an image of 8 or 16 bits. "data.npz:name" picks one of several arrays, and "scan.tif:2" one of several pages.
/// Throws `InvalidError` for what the file holds, and `Error` if it cannot be read at all.
[[nodiscard]] POLYKERN_API Tensor read_file(const Device& device, const std::filesystem::path& path,
                                            const ReadOptions& options = {});

/// Writes the format that the extension names: .npy, .npz, .json, .csv, .tsv, .png, .tif, .jpg, .bmp or .webp.
/// "data.npz:name" writes one array, and keeps the others. The file is replaced whole or not at all. Throws
/// `InvalidError` if the format cannot hold the tensor, and `Error` if the file cannot be written.
POLYKERN_API void write_file(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace polykern::inline io
