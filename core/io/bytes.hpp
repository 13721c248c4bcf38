// Whole files in and out.
#pragma once

#include <polykern/detail/api.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace polykern::formats {

/// Throws, without reading on, if the file is longer than `most` bytes, or if `inspect` throws for its first 64 KiB.
POLYKERN_API std::string read_bytes(const std::filesystem::path& path, std::size_t most = SIZE_MAX,
                                    const std::function<void(std::string_view)>& inspect = {});

/// Whether two paths lead to one file, which need not exist yet.
POLYKERN_API bool same_file(const std::filesystem::path& one, const std::filesystem::path& another);

/// Replaces several files, all or none. Each is first written beside its target, so that renaming it is atomic.
class POLYKERN_API Transaction {
 public:
  Transaction() = default;
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void write(const std::filesystem::path& path, std::string_view bytes);
  /// What the file would hold after a commit; nothing if it would not exist.
  [[nodiscard]] std::string read(const std::filesystem::path& path) const;
  void commit();

 private:
  /// By their targets.
  std::map<std::filesystem::path, std::filesystem::path> temporaries_;
};

}  // namespace polykern::formats
