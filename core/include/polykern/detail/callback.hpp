// A function that the library calls back before it returns. Not for direct use.
#pragma once

namespace polykern::detail {

template <typename Signature>
class Callback;

/// It only refers to a lambda, and so costs a program's compiler a fraction of what a `std::function` does.
template <typename Result, typename... Arguments>
class Callback<Result(Arguments...)> {
 public:
  template <typename Lambda>
  Callback(const Lambda& lambda) : lambda_(&lambda), call_(call<Lambda>) {}

  Result operator()(Arguments... arguments) const { return call_(lambda_, arguments...); }

 private:
  template <typename Lambda>
  static Result call(const void* lambda, Arguments... arguments) {
    return (*static_cast<const Lambda*>(lambda))(arguments...);
  }

  const void* lambda_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace polykern::detail
