// Prefetching for strips. One stage reads a strip's inputs in a burst, and the memory would stand idle while the others
// compute. So all stages ask for the next strip's lines as they go, each at the pace of its own work.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/cpu/schedule/cuts.hpp"
#include "ir/interpret.hpp"

namespace polykern::cpu {

/// The lines of one input that a strip is the first to read. They may lie beyond it, which a prefetch does not mind.
struct InputLines {
  /// `input` is as this launch gives it to the stage that reads it.
  InputLines(const StripInput& read, const ir::HostInput& input, std::size_t element_bytes,
             const std::vector<Cut>& cuts);

  std::uint64_t start = 0;             ///< The address for the first range of each cut.
  std::vector<std::uint64_t> strides;  ///< From one range of each cut to the next.
  std::vector<std::uint64_t> offsets;
};

/// One thread's list, as `ReadAheadLayout` has it. The inputs must outlive it.
class ReadAhead {
 public:
  explicit ReadAhead(const std::vector<InputLines>& inputs);

  [[nodiscard]] const std::uint64_t* words() const { return words_.data(); }
  /// Starts on the strip that has these ranges of the cuts.
  void aim_at(const std::vector<std::int64_t>& ranges);

 private:
  const std::vector<InputLines>& inputs_;
  std::vector<std::optional<std::uint64_t>> listed_;  ///< What was added to each input's offsets.
  std::vector<std::uint64_t> words_;
};

}  // namespace polykern::cpu
