// Chooses a file's format. The command uses this in place of polykern/io.hpp, to write several files as one change.
#pragma once

#include <polykern/io.hpp>

#include <filesystem>
#include <string>

#include "core/io/bytes.hpp"
#include "core/io/elements.hpp"

namespace polykern::formats {

/// A file, or a part of one.
struct POLYKERN_API Location {
  /// Splits "data.npz:name" and "scan.tif:2", unless a file has that whole name.
  explicit Location(const std::filesystem::path& name);

  /// The same part of the same file, however they are spelled.
  bool operator==(const Location& other) const { return part == other.part && same_file(path, other.path); }

  std::filesystem::path path;
  std::string part;
};

/// The format is known by the file's first bytes, and that of text by its extension too.
POLYKERN_API Contents read_contents(const Device& device, const Location& location, const ReadOptions& options);

/// From JSON that is in no file.
POLYKERN_API Contents parse_contents(const Device& device, std::string_view json, const ReadOptions& options);

/// Throws unless `write_contents` knows a format by that name.
POLYKERN_API void require_output_format(const Location& location);

/// In the format that the extension names.
POLYKERN_API void write_contents(Transaction& transaction, const Location& location, const Tensor& tensor);

/// To where the tensor was read from with these options, in the form that it has there.
POLYKERN_API void write_back(Transaction& transaction, const Location& location, const Tensor& tensor,
                             const ReadOptions& options);

}  // namespace polykern::formats
