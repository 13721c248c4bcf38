#include "backends/vulkan/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

namespace polykern::vulkan {
namespace {

struct Option {
  std::string_view name;
  std::uint64_t Limits::* limit;
  std::uint64_t least;
};

constexpr std::array kOptions{
    Option{"buffer_bytes", &Limits::buffer_bytes, 128},
    Option{"bindings", &Limits::bindings, 2},
    Option{"push_constant_bytes", &Limits::push_constant_bytes, 12},
    Option{"groups_per_axis", &Limits::groups_per_axis, 1},
    Option{"group_size", &Limits::group_size, 1},
    Option{"shared_bytes", &Limits::shared_bytes, 0},
    Option{"cores", &Limits::cores, 1},
    Option{"memory_bytes", &Limits::memory_bytes, 1 << 20},
    Option{"local_bytes", &Limits::local_bytes, 0},
    Option{"staging_bytes", &Limits::staging_bytes, 4},
    Option{"submission_ms", &Limits::submission_ms, 1},
    Option{"i64", &Limits::i64, 0},
    Option{"f64", &Limits::f64, 0},
    Option{"float_atomics", &Limits::float_atomics, 0},
};

const Option& option_named(const std::string& name) {
  std::string known = "optimize, schedule, tune";
  for (const Option& option : kOptions) {
    if (option.name == name) return option;
    known += fmt::format(", {}", option.name);
  }
  throw backend::Error(POLYKERN_INVALID, fmt::format("vulkan has no option '{}'; it has {}", name, known));
}

}  // namespace

Limits lowered(Limits limits, const backend::Properties& options) {
  for (const auto& [name, text] : options) {
    const Option& option = option_named(name);
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || value < option.least) {
      throw backend::Error(
          POLYKERN_INVALID,
          fmt::format("vulkan's option '{}' takes a whole number from {} up, not '{}'", name, option.least, text));
    }
    limits.*option.limit = std::min(limits.*option.limit, value);
  }
  return limits;
}

backend::Properties describe(const Limits& limits) {
  backend::Properties properties;
  for (const Option& option : kOptions) properties.emplace_back(option.name, std::to_string(limits.*option.limit));
  return properties;
}

}  // namespace polykern::vulkan
