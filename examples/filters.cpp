// A chain of image filters: blur, find the edges, and ink them over flattened colours. It writes filters.png.
#include <polykern/io.hpp>
#include <polykern/polykern.hpp>

namespace pk = polykern;

int main() {
  const pk::Device device;

  // A grainy stand-in for a photograph. For a real one, call device.image(rgba, {rows, columns, 4}).
  const pk::Tensor photo = device.kernel(R"(function () {
      const {x, y} = this.thread;
      const lamp = (cx, cy) => 0.2 + Math.random() / 6 + (Math.hypot(x - cx, y - cy) < 70 ? 0.6 : 0);
      this.color(lamp(120, 95), lamp(200, 95), lamp(160, 150));
    })", {.output = {.x = 320, .y = 240}, .graphical = true, .random_seed = 1})();

  // With no `output`, each result has the size of its first argument.
  const pk::Kernel blur = device.kernel(R"(function (image, dx, dy) {
      const weights = [1, 4, 6, 4, 1], sum = [0, 0, 0];
      for (let i = -2; i <= 2; i++) {
        const pixel = image.clamped[this.thread.y + i * dy][this.thread.x + i * dx];
        for (let c = 0; c < 3; c++) sum[c] += pixel[c] * weights[i + 2] / 16;
      }
      this.color(sum[0], sum[1], sum[2]);
    })", {.graphical = true});
  const pk::Kernel edges = device.kernel(R"(function (image) {
      const {x, y} = this.thread, at = image.clamped;
      const apart = (a, b) => Math.hypot(a.r - b.r, a.g - b.g, a.b - b.b);
      return Math.hypot(apart(at[y][x - 1], at[y][x + 1]), apart(at[y - 1][x], at[y + 1][x]));
    })");
  const pk::Kernel ink = device.kernel(R"(function (image, edge) {
      const {x, y} = this.thread;
      const flat = value => (edge[y][x] > 0.15 ? 0 : Math.round(value * 3) / 3);
      this.color(flat(image[y][x].r), flat(image[y][x].g), flat(image[y][x].b));
    })", {.graphical = true});

  const pk::Tensor soft = blur(blur(photo, 1, 0), 0, 1);
  const pk::Tensor poster = ink(soft, edges(soft));
  pk::write_file("filters.png", poster);

  // Along the row through the red lamp's centre: grey outside, black on its rim, and full red within.
  const auto red = [row = pk::flip(poster, 0)[95]](int x) { return row[x][0].item<int>(); };
  return red(20) == 85 && red(50) == 0 && red(80) == 255 ? 0 : 1;
}
