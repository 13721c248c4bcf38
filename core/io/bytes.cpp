#include "core/io/bytes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>
#include <vector>

#include "core/io/errors.hpp"

namespace polykern::formats {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using FilePointer = std::unique_ptr<std::FILE, CloseFile>;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// With links followed, because a rename would replace a link where a plain write would not.
fs::path target_of(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path)); }

/// Fails if the target does not exist, and on the few file systems that cannot do it.
bool exchange(const fs::path& temporary, const fs::path& target) {
  return renameat2(AT_FDCWD, temporary.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0;
}

/// Puts a temporary file in its target's place, and gives what undoes that.
std::function<void()> put_in_place(const fs::path& temporary, const fs::path& target) {
  if (exchange(temporary, target)) return [=] { exchange(temporary, target); };
  const bool existed = fs::exists(target);
  require(std::rename(temporary.c_str(), target.c_str()) == 0);
  return [=] {
    if (!existed) std::remove(target.c_str());
  };
}

}  // namespace

std::string read_bytes(const fs::path& path, std::size_t most, const std::function<void(std::string_view)>& inspect) {
  return about("cannot read " + path.string(), [&] {
    const FilePointer file(std::fopen(path.c_str(), "rbe"));
    require(file != nullptr);
    std::string bytes;
    std::vector<char> block(65536);
    while (const std::size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
      if (bytes.empty() && inspect) inspect({block.data(), size});
      bytes.append(block.data(), size);
      if (bytes.size() > most) refuse("it is longer than {} bytes", most);
    }
    require(std::ferror(file.get()) == 0);
    return bytes;
  });
}

bool same_file(const fs::path& one, const fs::path& another) {
  std::error_code absent;
  if (fs::equivalent(one, another, absent)) return true;
  return !fs::exists(one, absent) && !fs::exists(another, absent) && target_of(one) == target_of(another);
}

Transaction::~Transaction() {
  for (const auto& [target, temporary] : temporaries_) std::remove(temporary.c_str());
}

void Transaction::write(const fs::path& path, std::string_view bytes) {
  about("cannot write " + path.string(), [&] {
    const fs::path target = target_of(path);
    const bool exists = fs::exists(target);
    if (exists && !fs::is_regular_file(target)) throw Error("it is not a regular file");
    require(!exists || access(target.c_str(), W_OK) == 0);

    const fs::path temporary = target.parent_path() / fmt::format(".polykern-{:08x}", std::random_device()());
    const FilePointer file(std::fopen(temporary.c_str(), "wbxe"));
    require(file != nullptr);
    if (const fs::path earlier = std::exchange(temporaries_[target], temporary); !earlier.empty()) fs::remove(earlier);
    if (exists) fs::permissions(temporary, fs::status(target).permissions());
    require(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size());
    require(std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0);
  });
}

std::string Transaction::read(const fs::path& path) const {
  std::error_code absent;
  const auto temporary = temporaries_.find(fs::weakly_canonical(fs::absolute(path), absent));
  if (temporary != temporaries_.end()) return read_bytes(temporary->second);
  return fs::is_regular_file(path, absent) ? read_bytes(path) : "";
}

void Transaction::commit() {
  std::vector<std::function<void()>> rollbacks;
  try {
    for (const auto& entry : temporaries_) {
      const fs::path& target = entry.first;
      rollbacks.push_back(about("cannot write " + target.string(), [&] { return put_in_place(entry.second, target); }));
    }
  } catch (...) {
    for (const auto& undo : rollbacks) undo();
    throw;
  }
}

}  // namespace polykern::formats
