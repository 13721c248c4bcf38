#include "core/mistakes.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/code.hpp"
#include "core/launch.hpp"
#include "core/log.hpp"
#include "ir/interpret.hpp"

namespace polykern::core {
namespace {

using Place = std::pair<ir::Position, ir::Mistake>;

bool is_among(std::span<const Place> places, const ir::Instruction& instruction) {
  return instruction.is_mistake() && std::ranges::count(places, Place(instruction.position, instruction.mistake())) > 0;
}

/// The call runs again with these places reporting another failure, which outranks a mistake. So it fails either way,
/// and changes nothing.
bool fails_at(std::span<const Place> places, const Definition& definition, ir::Kernel kernel,
              const std::shared_ptr<Backend>& backend, Call& call) {
  constexpr ir::Failure kMark = ir::Failure::too_large;
  ir::walk(kernel.body, [&](ir::Instruction& instruction) {
    if (is_among(places, instruction)) instruction.target = static_cast<std::uint32_t>(kMark);
  });
  Code code(kernel, definition.softens(call.doubles));
  try {
    launch(definition, code.written(), *backend->compile(code), backend, call);
  } catch (const BackendError& error) {
    if (error.what() == describe(kMark)) return true;
    if (error.status != POLYKERN_INVALID) throw;
  }
  return false;
}

}  // namespace

void refuse_mistake(const Definition& definition, const ir::Kernel& kernel, const std::shared_ptr<Backend>& backend,
                    Call& call) try {
  std::vector<Place> all;
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    if (instruction.is_mistake() && !is_among(all, instruction))
      all.emplace_back(instruction.position, instruction.mistake());
  });
  if (all.empty()) return;
  std::span places = all;
  const auto is_limit = [](const Place& place) { return place.second == ir::Mistake::loop_limit; };
  // The limit is the user's own, for all loops alike, so it is not worth the search.
  while (places.size() > 1 && !std::ranges::all_of(places, is_limit)) {
    const std::span earlier = places.first(places.size() / 2);
    places = fails_at(earlier, definition, kernel, backend, call) ? earlier : places.subspan(earlier.size());
  }
  const auto [position, mistake] = places.front();
  if (position.line > 0 && !is_limit(places.front())) definition.source->refuse(position, describe(mistake));
  throw InvalidError(describe(mistake));
} catch (const BackendError& error) {
  log_info("the place of a mistake was not found: {}", error.what());
}

}  // namespace polykern::core
