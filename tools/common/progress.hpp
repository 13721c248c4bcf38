// A line on the terminal that says what a long run is doing.
#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

namespace polykern::tools {

/// Shows an activity and the time taken on standard error, from half a second on, and erases it at the end of its
/// scope. It shows nothing unless standard error is a terminal.
class Progress {
 public:
  explicit Progress(std::string activity = {});

  void show(std::string activity);

 private:
  void draw_until(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any stopped_;
  std::string activity_;
  std::jthread painter_;
};

}  // namespace polykern::tools
