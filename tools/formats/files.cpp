#include "tools/formats/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

namespace polykern::tools {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// A file beside its target, so that renaming it is atomic. It is removed unless it is committed.
class Draft {
 public:
  explicit Draft(const fs::path& target)
      : target_(target),
        path_(target.parent_path() / fmt::format(".polykern-{:08x}", std::random_device()())),
        file_(std::fopen(path_.c_str(), "wbx")) {
    require(file_ != nullptr);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { std::remove(path_.c_str()); }

  void commit(std::string_view bytes) {
    if (fs::exists(target_)) fs::permissions(path_, fs::status(target_).permissions());
    require(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
    require(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0);
    require(std::rename(path_.c_str(), target_.c_str()) == 0);
  }

 private:
  fs::path target_;
  fs::path path_;
  File file_;
};

}  // namespace

std::string read_file(const fs::path& path, std::size_t most) {
  return about("cannot read " + path.string(), [&] {
    const File file(std::fopen(path.c_str(), "rb"));
    require(file != nullptr);
    std::string bytes;
    std::array<char, 65536> block{};
    while (const std::size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
      bytes.append(block.data(), size);
      if (bytes.size() > most) throw std::runtime_error(fmt::format("it is longer than {} bytes", most));
    }
    require(std::ferror(file.get()) == 0);
    return bytes;
  });
}

void write_file(const fs::path& path, std::string_view bytes) {
  about("cannot write " + path.string(), [&] {
    // A rename would replace a link, a device or a read-only file, where a plain write would not.
    const fs::path target = fs::weakly_canonical(path);
    if (fs::exists(target)) {
      if (!fs::is_regular_file(target)) throw std::runtime_error("it is not a regular file");
      require(access(target.c_str(), W_OK) == 0);
    }
    Draft(target).commit(bytes);
  });
}

}  // namespace polykern::tools
