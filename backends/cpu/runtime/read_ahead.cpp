#include "backends/cpu/runtime/read_ahead.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/runtime/routines.hpp"

namespace polykern::cpu {
namespace {

/// More would push each other out of the cache.
constexpr std::size_t kMostLines = 2048;

/// The offsets of a box, once more for each further index on the next axis out.
void repeat_offsets(std::vector<std::uint64_t>& offsets, std::uint64_t count, std::uint64_t stride) {
  const std::size_t inner = offsets.size();
  for (std::size_t next = inner; next < std::min(inner * count, kMostLines); ++next)
    offsets.push_back(offsets[next - inner] + stride);
}

}  // namespace

InputLines::InputLines(const StripInput& read, const ir::HostInput& input, std::size_t element_bytes,
                       const std::vector<Cut>& cuts)
    : start(word_for(input.data)), strides(cuts.size()), offsets{0} {
  const auto cut_into_lines = [&](std::uint64_t bytes) {
    repeat_offsets(offsets, (bytes + (2 * kAlignment) - 2) / kAlignment, kAlignment);
  };
  std::uint64_t stride = element_bytes;
  std::uint64_t run = element_bytes;  // The bytes that lie side by side, until they have been cut into lines.
  for (std::size_t axis = input.shape.size(); axis-- > 0;) {
    const auto& [cut, first, step, count] = read.axes[axis];
    const auto length = static_cast<std::uint64_t>(input.shape[axis]);
    const std::uint64_t taken = std::min(static_cast<std::uint64_t>(count), length);
    start += static_cast<std::uint64_t>(first) * stride;
    if (cut) strides[*cut] += static_cast<std::uint64_t>(step) * stride;
    if (run == stride) {
      run *= taken;
    } else {
      if (run != 0) cut_into_lines(std::exchange(run, 0));
      repeat_offsets(offsets, taken, stride);
    }
    stride *= length;
  }
  if (run != 0) cut_into_lines(run);
}

ReadAhead::ReadAhead(const std::vector<InputLines>& inputs) : inputs_(inputs), listed_(inputs.size()) {
  std::size_t lines = 0;
  for (const InputLines& input : inputs) lines += input.offsets.size();
  words_.resize(ReadAheadLayout::kLines + lines + ReadAheadLayout::kMostAtOnce);
  words_[ReadAheadLayout::kLast] = lines > 0 ? lines - 1 : 0;
}

void ReadAhead::aim_at(const std::vector<std::int64_t>& ranges) {
  words_[ReadAheadLayout::kCursor] = 0;
  auto next = words_.begin() + ReadAheadLayout::kLines;
  for (std::size_t index = 0; const InputLines& input : inputs_) {
    std::uint64_t start = input.start;
    for (std::size_t cut = 0; cut < ranges.size(); ++cut)
      start += static_cast<std::uint64_t>(ranges[cut]) * input.strides[cut];
    // Most inputs move in step with the first, so their part of the list stays as it is.
    if (index == 0) words_[ReadAheadLayout::kShift] = start;
    start -= words_[ReadAheadLayout::kShift];
    if (std::exchange(listed_[index++], start) != start)
      std::ranges::transform(input.offsets, next, [=](std::uint64_t offset) { return start + offset; });
    next += std::ssize(input.offsets);
  }
}

}  // namespace polykern::cpu
