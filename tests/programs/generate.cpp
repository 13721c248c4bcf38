#include <algorithm>

#include "tests/programs/stages.hpp"

namespace polykern::programs {
namespace {

using Stage = Id (*)(Builder&, Id);

/// Most programs keep to a theme, because a run of related stages is what fuses into large groups.
std::vector<Stage> draw_theme(Dice& dice) {
  const std::vector<Stage> images{add_element_wise,     add_stencil,  add_stencil,    add_stencil,
                                  add_repeated_stencil, add_siblings, add_kernel_map, add_resampling};
  const std::vector<Stage> rows{add_element_wise, add_reduction,   add_normalization, add_normalization,
                                add_gather,       add_butterflies, add_product,       add_product};
  const std::vector<Stage> solvers{add_element_wise, add_stencil,   add_siblings, add_dot_product,
                                   add_operation,    add_operation, add_write,    add_write};
  std::vector<Stage> all = images;
  all.insert(all.end(), rows.begin(), rows.end());
  all.insert(all.end(), solvers.begin(), solvers.end());
  return dice.pick({images, rows, solvers, all, all});
}

}  // namespace

Program generate(std::uint64_t seed, int cells) {
  Builder builder(seed, cells);
  Dice& dice = builder.dice;
  Program& program = builder.program;
  const std::vector<Stage> theme = draw_theme(dice);
  builder.add_input(builder.shape(dice.pick<std::size_t>({1, 2, 2, 2, 2, 3, 3})));
  Id last = 0;
  for (const std::size_t steps = 2 + dice.below(6); program.steps.size() < steps;) {
    const Stage stage = dice.pick(theme);
    last = stage(builder, builder.recent());
  }
  for (const Step& step : program.steps) {
    for (const Id result : step.results) {
      const bool wanted = result == last || dice.percent(is_used(program, result) ? 8 : 92);
      if (wanted && std::ranges::count(builder.blank, result) == 0) program.results.push_back(result);
    }
  }
  // An input, or the same tensor twice.
  if (program.results.empty() || dice.percent(4)) program.results.push_back(builder.recent());
  return std::move(program);
}

}  // namespace polykern::programs
