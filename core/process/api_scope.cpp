#include "core/process/api_scope.hpp"

namespace polykern::core {
namespace {

thread_local const ApiScope* outermost_scope = nullptr;

}  // namespace

ApiScope::ApiScope(const char* name) noexcept : name_(name) {
  if (outermost_scope == nullptr) enter();
}

ApiScope::~ApiScope() {
  if (float_mode_) leave();
}

const char* ApiScope::current_name() { return outermost_scope != nullptr ? outermost_scope->name_ : nullptr; }

void ApiScope::enter() const noexcept {
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  outermost_scope = this;
  float_mode_.emplace();
  programs_locale_ = uselocale(kPlain);
}

void ApiScope::leave() const noexcept {
  uselocale(programs_locale_);
  float_mode_.reset();
  outermost_scope = nullptr;
}

CallbackScope::CallbackScope() noexcept : left_(outermost_scope) {
  if (left_ != nullptr) left_->leave();
}

CallbackScope::~CallbackScope() {
  if (left_ != nullptr) left_->enter();
}

}  // namespace polykern::core
