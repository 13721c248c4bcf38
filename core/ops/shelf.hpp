// What the operations keep for one `Device`, so that a second call compiles nothing.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace polykern::core {

class Backend;
class Source;
class Variants;

namespace ops {

/// Safe to use from several threads. It dies before the backends.
class Shelf {
 public:
  /// Beyond this many routines, it starts afresh.
  static constexpr std::size_t kCapacity = 512;

  struct Entry {
    std::shared_ptr<const Source> source;
    std::shared_ptr<Variants> variants;
  };

  /// Calls `make` the first time.
  Entry routine(const std::string& key, const std::function<std::shared_ptr<const Source>()>& make);
  /// Whether the backend says that it takes scheduled kernels.
  bool runs_groups(Backend& backend);

 private:
  std::mutex mutex_;
  std::map<std::string, Entry> routines_;
  std::map<const Backend*, bool> groups_;
};

}  // namespace ops
}  // namespace polykern::core
