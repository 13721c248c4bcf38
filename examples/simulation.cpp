// Two chemicals that react and diffuse (Gray and Scott's model), with fifty steps to a pipeline. It writes
// simulation.png.
#include <polykern/io.hpp>
#include <polykern/polykern.hpp>

#include <cstdio>

namespace pk = polykern;

int main() {
  const pk::Device device;
  const pk::Settings field{.output = {.x = 320, .y = 240}};

  // Each cell holds a pair: how much there is of the food, and of what eats it.
  pk::Tensor state = device.kernel(
      "() => Math.sin(this.thread.x / 9) * Math.sin(this.thread.y / 13) > 0.9 && "
      "this.thread.x * this.thread.y % 7 > 1 ? [0.5, 0.5] : [1, 0]",
      field)();

  const pk::Kernel step = device.kernel(R"(function (s, feed, kill) {
      const {x, y} = this.thread, t = s.wrapped;
      const spread = c => t[y][x + 1][c] + t[y][x - 1][c] + t[y + 1][x][c] + t[y - 1][x][c] - 4 * t[y][x][c];
      const [u, v] = s[y][x];
      return [u + 0.2 * spread(0) - u * v * v + feed * (1 - u), v + 0.1 * spread(1) + u * v * v - (feed + kill) * v];
    })",
                                        field);

  // The function runs once, to be recorded. Replays take the numbers anew, and never wait for the device.
  const pk::Pipeline advance([&](pk::Tensor now, const pk::Argument& feed, const pk::Argument& kill) {
    for (int iteration = 0; iteration < 50; ++iteration) now = step(now, feed, kill);
    return now;
  });
  const auto eaters = [&] { return pk::mean(state, {0, 1})[1].item<float>(); };
  const float at_first = eaters();
  for (int frame = 0; frame < 60; ++frame) state = advance(state, 0.037F, 0.06F);

  const pk::Kernel paint = device.kernel(
      "s => { const v = 3 * s[this.thread.y][this.thread.x][1]; "
      "this.color(v * v, 0.1 + 0.8 * v, 0.25 + 0.4 * v); }",
      {.output = field.output, .graphical = true});
  pk::write_file("simulation.png", paint(state));
  std::printf("the second chemical went from %.3f to %.3f\n", at_first, eaters());
  return eaters() > 5 * at_first && eaters() < 1 ? 0 : 1;
}
