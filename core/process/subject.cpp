#include "core/process/subject.hpp"

#include <typeinfo>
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

void rethrow_with(const Error& error, const std::string& message) {
  const std::type_info& type = typeid(error);
  if (type == typeid(Error)) throw Error(message);
  if (type == typeid(InvalidError)) throw InvalidError(message);
  if (type == typeid(DeclinedError)) throw DeclinedError(message, static_cast<const DeclinedError&>(error).reasons());
  if (type != typeid(SourceError)) throw;
  const auto& placed = static_cast<const SourceError&>(error);
  throw SourceError(message, placed.line(), placed.column());
}

}  // namespace polykern::core
