// Which kernel or operation a thread is working for. The log, the errors and the profile all take its name from here,
// so the code that reports something need not know it.
#pragma once

#include <polykern/error.hpp>

#include <string>
#include <string_view>

namespace polykern::core {

class LogHistory;
struct LogicalDevice;

struct Subject {
  std::string_view name{};
  /// Whose profiles count the work; null for all.
  const LogicalDevice* device = nullptr;
  /// What the log has said about it; null to say everything.
  LogHistory* history = nullptr;
};

/// Outside any `SubjectScope`, it is empty.
const Subject& current_subject();

/// For work that has no name of its own: that of the subject, or else of the public function that the program called.
std::string_view operation_name();

/// Makes a subject the thread's while it lives.
class SubjectScope {
 public:
  explicit SubjectScope(const Subject& subject) noexcept;
  SubjectScope(const SubjectScope&) = delete;
  SubjectScope& operator=(const SubjectScope&) = delete;
  ~SubjectScope();

 private:
  Subject subject_;
  const Subject* outer_;
};

/// "name: text", unless the name is empty or the text starts so already.
std::string with_name(std::string_view name, std::string_view text);

/// For the error that is being handled: throws a copy with another message. A tensor may keep an error and throw it
/// again, so the error itself never changes. One of a type that is the program's own passes as it is.
[[noreturn]] void rethrow_with(const Error& error, const std::string& message);

/// Does work for a subject, and puts its name in front of any error.
template <typename Work>
auto on_behalf_of(const Subject& subject, const Work& work) {
  const SubjectScope scope(subject);
  try {
    return work();
  } catch (const Error& error) {
    rethrow_with(error, with_name(subject.name, error.what()));
  }
}

}  // namespace polykern::core
