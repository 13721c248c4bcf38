// Values as the command line names them, with each file's format chosen by its extension in any letter case.
#pragma once

#include <polykern/polykern.hpp>

#include <filesystem>
#include <string>

namespace polykern::tools {

/// A JSON literal, or the name of a .json, .npy, .png or .jpg file.
Argument load_value(const std::string& text, const Device& device, Precision precision);

/// The same, for an argument that is read again after the call.
Tensor load_tensor(const std::string& text, const Device& device, Precision precision);

/// Where a result will go. Making one checks the extension, so that a wrong one is refused before any work is done.
class ResultFile {
 public:
  explicit ResultFile(std::filesystem::path path);

  void write(const Tensor& result) const;

 private:
  std::filesystem::path path_;
  std::string (*encode_)(const Tensor&);
};

}  // namespace polykern::tools
