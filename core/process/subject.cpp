#include "core/process/subject.hpp"

#include <utility>

#include "core/process/api_scope.hpp"
#include "core/process/printable.hpp"

namespace polykern::core {
namespace {

constexpr Subject kNoSubject;
thread_local const Subject* innermost_subject = &kNoSubject;

}  // namespace

const Subject& current_subject() { return *innermost_subject; }

std::string_view operation_name() {
  if (const std::string_view name = innermost_subject->name; !name.empty()) return name;
  const char* function = ApiScope::current_name();
  return function != nullptr ? function : "";
}

SubjectScope::SubjectScope(const Subject& subject) noexcept
    : subject_(subject), outer_(std::exchange(innermost_subject, &subject_)) {}

SubjectScope::~SubjectScope() { innermost_subject = outer_; }

std::string with_name(std::string_view name, std::string_view text) {
  const std::string prefix = printable(name) + ": ";
  return name.empty() || text.starts_with(prefix) ? std::string(text) : prefix + std::string(text);
}

void set_message(Error& error, const std::string& message) {
  static_cast<std::runtime_error&>(error) = std::runtime_error(message);
}

}  // namespace polykern::core
