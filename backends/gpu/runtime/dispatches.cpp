#include "backends/gpu/runtime/dispatches.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace polykern::gpu {

std::uint64_t Dispatches::cells() const { return std::uint64_t{grid(step_, 0)} * grid(step_, 1) * grid(step_, 2); }

std::vector<std::uint32_t> Dispatches::control_words() const {
  std::vector<std::uint32_t> words(kStatusWords);
  for (const ShaderParameter& parameter : std::span(step_.shader.parameters).subspan(step_.shader.pushed)) {
    words.push_back(word(parameter, {}, false));
  }
  return words;
}

void Dispatches::for_each(Pacer& pacer, Timings& timings, Submitter& device, const Dispatch& dispatch,
                          bool backward) const {
  const Extent all{groups(0), groups(1), groups(2)};
  // How many groups come before the second along each axis, and then the count of all.
  const std::array<std::uint64_t, 4> strides{1, all[0], std::uint64_t{all[0]} * all[1],
                                             std::uint64_t{all[0]} * all[1] * all[2]};
  const std::uint64_t unit = strides[step_.whole_axes];
  const Job job{step_.workload, launch_, timings, strides[3] / unit, static_cast<double>(unit) * step_.invocations};
  pacer.run(job, device, [&](std::uint64_t begin, std::uint64_t end) {
    for (std::uint64_t next = begin * unit, last = end * unit; next < last;) {
      // The largest box from here: whole planes, or whole rows, or part of one.
      std::size_t along = 2;
      while (next % strides[along] != 0 || last - next < strides[along]) --along;
      Extent first{};
      Extent beyond = all;
      for (std::size_t axis = along; axis < 3; ++axis) {
        first[axis] = static_cast<std::uint32_t>(next / strides[axis] % all[axis]);
        beyond[axis] = first[axis] + 1;
      }
      beyond[along] = static_cast<std::uint32_t>(
          std::min<std::uint64_t>(first[along] + (last - next) / strides[along], all[along]));
      cover(first, beyond, dispatch, backward);
      next += (beyond[along] - first[along]) * strides[along];
    }
  });
}

void Dispatches::cover(Extent first, Extent end, const Dispatch& dispatch, bool backward) const {
  std::vector<std::uint32_t> pushed(step_.shader.pushed);
  for (Extent origin = first;;) {
    Extent box{};
    for (std::size_t axis = 0; axis < 3; ++axis) box[axis] = std::min(end[axis] - origin[axis], plan_.groups[axis]);
    for (std::size_t index = 0; index < pushed.size(); ++index)
      pushed[index] = word(step_.shader.parameters[index], origin, backward);
    dispatch(pushed, box);

    // On to the next box, as an odometer goes.
    std::size_t axis = 0;
    for (; axis < 3 && origin[axis] + box[axis] == end[axis]; ++axis) origin[axis] = first[axis];
    if (axis == 3) return;
    origin[axis] += box[axis];
  }
}

std::uint32_t Dispatches::grid(const ComputeStep& step, std::size_t axis) const {
  return step.fixed_grid[axis] != 0 ? step.fixed_grid[axis] : static_cast<std::uint32_t>(launch_.grid()[axis]);
}

std::uint32_t Dispatches::length(std::uint32_t input, std::uint32_t axis) const {
  if (input < plan_.inputs) return static_cast<std::uint32_t>(launch_.shape(input)[axis]);
  auto writer = plan_.steps.begin();
  for (std::size_t end = plan_.inputs + writer->outputs.size(); end <= input; end += writer->outputs.size()) ++writer;
  return grid(*writer, 2 - axis);
}

std::uint32_t Dispatches::word(const ShaderParameter& parameter, Extent origin, bool backward) const {
  const auto [kind, index, part] = parameter;
  switch (kind) {
    case ShaderParameter::Kind::origin:
      return backward && step_.reversible[index] ? groups(index) - 1 - origin[index] : origin[index];
    case ShaderParameter::Kind::step: return backward ? UINT32_MAX : 1;
    case ShaderParameter::Kind::one: return std::bit_cast<std::uint32_t>(1.0F);
    case ShaderParameter::Kind::grid: return grid(step_, index);
    case ShaderParameter::Kind::length: return length(index, part);
    default: {
      const std::uint64_t bits =
          index < plan_.scalars ? launch_.scalar(index) : step_.added_scalars[index - plan_.scalars];
      return static_cast<std::uint32_t>(bits >> (32 * part));
    }
  }
}

void check_status(std::span<const void* const> controls) {
  // After a cut a cell goes on with wrong values, so the order of the failures counts, and not that of the steps.
  for (const ir::Failure failure : ir::kFailures) {
    for (const void* control : controls) {
      std::array<std::uint32_t, kStatusWords> status{};
      std::memcpy(status.data(), control, sizeof status);
      if (status[static_cast<std::size_t>(failure)] != 0) throw backend::error_for(failure);
    }
  }
}

}  // namespace polykern::gpu
