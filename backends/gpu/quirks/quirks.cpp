#include "backends/gpu/quirks/quirks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "backends/common/errors.hpp"
#include "backends/gpu/quirks/words.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/verify.hpp"

namespace polykern::gpu {
namespace {

constexpr unsigned bit_of(Path path) { return 1U << static_cast<unsigned>(path); }

constexpr unsigned kVulkan = bit_of(Path::vulkan);
constexpr unsigned kGlCompute = bit_of(Path::gl_compute);
constexpr unsigned kGlFragment = bit_of(Path::gl_fragment);
constexpr unsigned kGles2 = bit_of(Path::gles2);
constexpr unsigned kCompute = kVulkan | kGlCompute;
constexpr unsigned kHasIntegers = kCompute | kGlFragment;
constexpr unsigned kAllPaths = kHasIntegers | kGles2;

constexpr std::string_view kProbed = "?";
constexpr std::string_view kEvery = "*";

struct QuirkRow {
  std::string_view name;
  bool Quirks::* is_on;
  unsigned paths;
  std::string_view drivers;
  std::string_view fault;
  std::string_view workaround;

  [[nodiscard]] bool applies_to(Path path) const { return (paths & bit_of(path)) != 0; }
};

constexpr std::array kQuirks{
#define POLYKERN_QUIRK(name, ...) QuirkRow{#name, &Quirks::name, __VA_ARGS__},
#include "backends/gpu/quirks/quirks.def"
#undef POLYKERN_QUIRK
};

bool is_known_of(const QuirkRow& row, const backend::DeviceInfo& device) {
  if (row.drivers == kProbed || row.drivers == kEvery) return row.drivers == kEvery;
  const std::string names = device.name + ' ' + device.driver;
  return std::ranges::any_of(words_of(row.drivers, "|"),
                             [&](std::string_view word) { return names.find(word) != std::string::npos; });
}

void force(Quirks& quirks, std::string_view name) {
  bool found = false;
  std::vector<std::string_view> names;
  for (const QuirkRow& row : kQuirks) {
    if (name == row.name || name == "all") quirks.*row.is_on = found = true;
    names.push_back(row.name);
  }
  if (!found)
    backend::reject("no quirk is called '{}'; there are all, {}", name, fmt::to_string(fmt::join(names, ", ")));
}

}  // namespace

Arithmetic Quirks::arithmetic() const {
  return {.fma = unfused_fma ? ir::Fma::absent : ir::Fma::fused,
          .division = inexact_division ? ir::Division::approximate : ir::Division::exact,
          .ordered_zeros = !unordered_zeros,
          .accurate_exp_log = !inaccurate_exp_log};
}

Quirks take_quirks(backend::Properties& options) {
  Quirks forced;
  const auto is_ours = [](const auto& option) { return option.first == "quirks"; };
  for (const auto& option : options) {
    if (!is_ours(option)) continue;
    for (const std::string_view name : words_of(option.second, ",")) force(forced, name);
  }
  std::erase_if(options, is_ours);
  return forced;
}

Quirks known_quirks(Path path, const backend::DeviceInfo& device, const Quirks& forced) {
  Quirks quirks;
  for (const QuirkRow& row : kQuirks)
    quirks.*row.is_on = row.applies_to(path) && (forced.*row.is_on || is_known_of(row, device));
  return quirks;
}

Quirks portable_quirks(Path path, FloatBarriers barriers) {
  Quirks quirks{.float_barriers = barriers};
  for (const QuirkRow& row : kQuirks) quirks.*row.is_on = row.applies_to(path);
  // These only spare a software driver time, and would cost a GPU much of its speed.
  quirks.slow_branches = quirks.slow_reads = quirks.slow_conditions = false;
  // These need the host to make a check, and only the exports of gles2 say how.
  quirks.silent_resets = false;
  quirks.cut_loops = path == Path::gles2;
  return quirks;
}

backend::Properties with_quirks(backend::Properties properties, const Quirks& quirks) {
  properties.emplace_back("loop_budget", quirks.cut_loops ? std::to_string(quirks.loop_budget) : "none");
  for (const QuirkRow& row : kQuirks) {
    if (quirks.*row.is_on)
      properties.emplace_back(fmt::format("quirk {}", row.name), fmt::format("{}, so {}", row.fault, row.workaround));
  }
  return properties;
}

GuardedKernel work_around_quirks(ir::Kernel kernel, const Quirks& quirks) {
  const std::size_t own_scalars = kernel.scalars.size();
  std::vector<std::uint64_t> added_scalars;
  const auto take = [&](ir::Kernel rewritten, std::uint64_t value_of_new_scalars = 0) {
    kernel = std::move(rewritten);
    added_scalars.resize(kernel.scalars.size() - own_scalars, value_of_new_scalars);
  };

  if (quirks.wrong_f64_trunc) take(avoid_f64_trunc(kernel));
  if (quirks.wrong_sign_extension) take(avoid_sign_extension(kernel));
  if (quirks.unsigned_abs) take(avoid_abs_of_least(kernel));
  if (quirks.skipped_narrowing) take(add_narrowing_barriers(kernel));
  if (quirks.endless_array_copies) take(add_copy_barriers(kernel));
  if (quirks.slow_reads) take(batch_reads(kernel));
  const bool may_be_cut = quirks.cut_loops && quirks.may_cut(most_iterations(kernel));
  if (quirks.offsets_as_sizes || quirks.unmasked_offsets) take(add_offset_barriers(kernel));
  if (quirks.lost_negations) take(add_integer_barriers(kernel));
  if (quirks.stray_indices) take(clamp_indices(kernel));
  if (quirks.runaway_lanes) take(add_idle_exits(kernel));
  if (quirks.slow_branches) take(lengthen_branches(kernel));
  if (may_be_cut) take(detect_cut_loops(kernel), kWitnessIterations);
  if (quirks.rewritten_floats) take(add_float_barriers(kernel, quirks.float_barriers, quirks.arithmetic().fma));
  if (quirks.slow_conditions) take(vary_uniforms(kernel));

  verify(kernel, kernel.scheduled() ? ir::Form::scheduled : ir::Form::structured);
  return {std::move(kernel), std::move(added_scalars)};
}

}  // namespace polykern::gpu
