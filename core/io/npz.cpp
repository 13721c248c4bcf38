#include "core/io/npz.hpp"

#include <fmt/ranges.h>
#include <zip.h>

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

#include "core/io/errors.hpp"
#include "core/io/npy.hpp"

namespace polykern::formats {
namespace {

constexpr std::string_view kSuffix = ".npy";

/// An array may unpack to this much, or to so many times its packed size. More is what a zip bomb does.
constexpr std::uint64_t kAnyUnpacked = std::uint64_t{1} << 30U;
constexpr std::uint64_t kMostRatio = 100;

/// A file of one archive, still packed, to be added to another.
zip_source_t* packed_source(zip_t* to, zip_t* from, zip_uint64_t index) {
#if LIBZIP_VERSION_MAJOR == 1 && LIBZIP_VERSION_MINOR < 10
  return zip_source_zip(to, from, index, 0, 0, -1);
#else
  return zip_source_zip_file(to, from, index, ZIP_FL_COMPRESSED, 0, -1, nullptr);
#endif
}

class Archive {
 public:
  explicit Archive(std::string_view bytes) : source_(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr)) {
    if (!source_) throw std::bad_alloc();
    zip_.reset(zip_open_from_source(source_.get(), bytes.empty() ? ZIP_TRUNCATE : 0, nullptr));
    if (!zip_) refuse("the zip archive is damaged, or cut short");
    // The archive has taken over one reference.
    zip_source_keep(source_.get());
  }

  [[nodiscard]] std::vector<std::string> arrays() const {
    std::vector<std::string> names;
    for (zip_int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index) {
      const char* const file = zip_get_name(zip_.get(), static_cast<zip_uint64_t>(index), 0);
      const std::string_view name = file != nullptr ? file : "";
      // macOS puts a file of attributes there for each one that it packs.
      if (name.ends_with(kSuffix) && !name.starts_with("__MACOSX/"))
        names.emplace_back(name.substr(0, name.size() - kSuffix.size()));
    }
    return names;
  }

  [[nodiscard]] std::string read(const std::string& file) const {
    zip_stat_t entry;
    require(zip_stat(zip_.get(), file.c_str(), 0, &entry) == 0);
    if (entry.size > kAnyUnpacked && entry.size / kMostRatio > entry.comp_size) {
      refuse(
          "{} would unpack from {} bytes to {}, and beyond {} bytes only {} times the packed size is allowed; "
          "save it without compression",
          file, entry.comp_size, entry.size, kAnyUnpacked, kMostRatio);
    }
    const std::unique_ptr<zip_file_t, Release> stream(zip_fopen_index(zip_.get(), entry.index, 0));
    require(stream != nullptr);
    // No stated size is believed, so memory is taken only for bytes that come. Their checksum is tested at the end.
    std::string bytes;
    std::vector<char> block(std::size_t{1} << 17U);
    while (const zip_int64_t count = zip_fread(stream.get(), block.data(), block.size())) {
      if (count < 0) refuse("{} is damaged: {}", file, zip_file_strerror(stream.get()));
      const bool first = bytes.empty();
      bytes.append(block.data(), static_cast<std::size_t>(count));
      if (bytes.size() > entry.size || (first && npy_length(bytes) != entry.size))
        refuse("{} is damaged: its header and the archive disagree on its size", file);
    }
    return bytes;
  }

  /// The files stay packed as they are. The other archive must outlive this one.
  void copy_from(const Archive& other) {
    for (zip_uint64_t index = 0; std::cmp_less(index, zip_get_num_entries(other.zip_.get(), 0)); ++index)
      add(zip_get_name(other.zip_.get(), index, 0), packed_source(zip_.get(), other.zip_.get(), index));
  }

  /// Without compression, as `numpy.savez` does it. The bytes must outlive the archive.
  void store(const std::string& file, std::string_view bytes) {
    const zip_uint64_t index = add(file.c_str(), zip_source_buffer(zip_.get(), bytes.data(), bytes.size(), 0));
    require(zip_set_file_compression(zip_.get(), index, ZIP_CM_STORE, 0) == 0);
  }

  std::string finish() && {
    require(zip_close(zip_.get()) == 0);
    [[maybe_unused]] const zip_t* const freed = zip_.release();

    zip_stat_t whole;
    if (zip_source_stat(source_.get(), &whole) != 0 || zip_source_open(source_.get()) != 0) throw std::bad_alloc();
    std::string archive(whole.size, '\0');
    if (!std::cmp_equal(zip_source_read(source_.get(), archive.data(), whole.size), whole.size)) throw std::bad_alloc();
    return archive;
  }

 private:
  struct Release {
    void operator()(zip_source_t* source) const { zip_source_free(source); }
    void operator()(zip_t* zip) const { zip_discard(zip); }
    void operator()(zip_file_t* file) const { zip_fclose(file); }
  };

  /// Takes over the data, and gives its index.
  zip_uint64_t add(const char* file, zip_source_t* data) {
    const zip_int64_t index = data != nullptr ? zip_file_add(zip_.get(), file, data, ZIP_FL_OVERWRITE) : -1;
    if (index < 0) zip_source_free(data);
    require(index >= 0);
    return static_cast<zip_uint64_t>(index);
  }

  void require(bool succeeded) const {
    if (!succeeded) refuse("the zip archive cannot be used: {}", zip_strerror(zip_.get()));
  }

  std::unique_ptr<zip_source_t, Release> source_;
  std::unique_ptr<zip_t, Release> zip_;
};

std::string listed(const std::vector<std::string>& arrays) {
  return fmt::format("{:.300}", fmt::format("{}", fmt::join(arrays, ", ")));
}

std::string the_only(const std::vector<std::string>& arrays) {
  if (arrays.empty()) refuse("it is a zip archive without NumPy arrays; save the numbers as .npz, .npy or .csv");
  if (arrays.size() > 1) {
    refuse("it holds several arrays ({}); name one after the file's name, as in FILE.npz:{:.40}", listed(arrays),
           arrays[0]);
  }
  return arrays.front();
}

}  // namespace

bool is_zip(std::string_view head) { return head.starts_with("PK\3\4") || head.starts_with("PK\5\6"); }

std::string extract_npy(std::string_view archive, std::string_view name) {
  const Archive zip(archive);
  const std::vector<std::string> arrays = zip.arrays();
  if (!name.empty() && std::ranges::count(arrays, name) == 0)
    refuse("it has no array '{}'; it holds: {}", name, listed(arrays));
  return zip.read((name.empty() ? the_only(arrays) : std::string(name)).append(kSuffix));
}

std::string insert_npy(std::string_view archive, std::string_view name, std::string_view npy) {
  const Archive old(archive);
  const std::vector<std::string> arrays = old.arrays();
  std::string file(name);
  // NumPy gives this name to the first array that has none.
  if (name.empty()) file = arrays.empty() ? "arr_0" : the_only(arrays);
  // libzip 1.7 frees memory twice when it changes an archive in memory, so this makes a new one.
  Archive zip({});
  zip.copy_from(old);
  zip.store(file.append(kSuffix), npy);
  return std::move(zip).finish();
}

}  // namespace polykern::formats
