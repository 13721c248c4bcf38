// The operations that the calculator can call, by name.
#pragma once

#include <nlohmann/json.hpp>
#include <polykern/device.hpp>
#include <polykern/operations.hpp>

#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace pk = polykern;
using Json = nlohmann::json;

/// One call's operands, which have been computed, and its options.
struct Given {
  const pk::Device& device;
  std::vector<pk::Argument> operands{};
  /// Beside each operand; without a value for a number.
  std::vector<pk::Tensor> tensors{};
  Json options{};

  template <typename T>
  [[nodiscard]] T option(const std::string& name) const {
    return options.at(name).get<T>();
  }
  /// Empty for `null`, or if there is no such option.
  template <typename T>
  [[nodiscard]] std::optional<T> optional(const std::string& name) const {
    return options.value(name, Json()).is_null() ? std::nullopt : std::optional(option<T>(name));
  }
  [[nodiscard]] pk::DType dtype(const std::string& name = "dtype") const;
  [[nodiscard]] pk::Shape shape(const std::string& name = "shape") const {
    return pk::Shape(option<std::vector<std::int64_t>>(name));
  }
};

using Calls = std::map<std::string, std::function<pk::Tensor(const Given&)>>;

/// Each file of calls has one of these as a constant.
struct Registration {
  explicit Registration(Calls calls) { all().merge(calls); }

  static Calls& all() {
    static Calls calls;
    return calls;
  }
};
