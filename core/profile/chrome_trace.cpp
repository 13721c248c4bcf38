// A profile in Chrome's trace event format, with a track for each thread and for each GPU. Times are in microseconds.
#include <fmt/format.h>
#include <polykern/profile.hpp>

#include <algorithm>
#include <iterator>
#include <map>

#include "core/process/api_scope.hpp"
#include "core/process/printable.hpp"
#include "core/profile/label.hpp"

namespace polykern {
namespace {

std::string json_string(std::string_view text) { return '"' + core::printable(text, "\"\\") + '"'; }

class TraceWriter {
 public:
  void add(const Profile::Entry& entry) {
    const bool on_gpu = entry.timer == Profile::Timer::device;
    Track& track = track_named(on_gpu ? entry.backend : fmt::format("thread {}", entry.thread));
    // A GPU tells how long a launch took, but not when. It takes them in order, so this is the earliest possible start.
    const double start = on_gpu ? std::max(entry.start, track.busy_until) : entry.start;
    // A sum has no place in time, and so is only a mark.
    const double length = entry.count == 1 ? entry.seconds : 0;
    track.busy_until = start + length;
    fmt::format_to(next_event(),
                   R"({{"name":{},"cat":"{}","ph":"X","pid":1,"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{)"
                   R"("backend":{},"timer":"{}","count":{},"seconds":{:.9f},"bytes":{},"GB/s":{:.3f}}}}})",
                   json_string(core::label_of(entry)), to_string(entry.kind), track.id, 1e6 * start, 1e6 * length,
                   json_string(entry.backend), to_string(entry.timer), entry.count, entry.seconds, entry.bytes,
                   entry.rate() / 1e9);
  }

  std::string finish() && {
    for (const auto& [name, track] : tracks_) {
      fmt::format_to(next_event(), R"({{"name":"thread_name","ph":"M","pid":1,"tid":{},"args":{{"name":{}}}}})",
                     track.id, json_string(name));
    }
    return fmt::format("{{\"traceEvents\":[\n{}\n],\"displayTimeUnit\":\"ns\"}}\n", events_);
  }

 private:
  struct Track {
    std::size_t id = 0;
    double busy_until = 0;
  };

  Track& track_named(const std::string& name) {
    return tracks_.try_emplace(name, Track{.id = tracks_.size() + 1}).first->second;
  }

  std::back_insert_iterator<std::string> next_event() {
    if (!events_.empty()) events_ += ",\n";
    return std::back_inserter(events_);
  }

  std::map<std::string, Track> tracks_;
  std::string events_;
};

}  // namespace

std::string Profile::chrome_trace() const {
  const core::ApiScope scope;
  TraceWriter writer;
  for (const std::vector<Entry>* list : {&entries, &transfers, &compilations}) {
    for (const Entry& entry : *list) writer.add(entry);
  }
  return std::move(writer).finish();
}

}  // namespace polykern
