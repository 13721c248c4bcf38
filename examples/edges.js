// Sobel's edge detector: polykern run examples/edges.js --graphical --arg photo.jpg -o edges.png
function (image) {
  const clamp = (value, size) => Math.min(Math.max(value, 0), size - 1);
  const grey = (dx, dy) => {
    const {r, g, b} = image[clamp(this.thread.y + dy, image.length)][clamp(this.thread.x + dx, image[0].length)];
    return 0.299 * r + 0.587 * g + 0.114 * b;
  };
  const across = grey(1, -1) + 2 * grey(1, 0) + grey(1, 1) - grey(-1, -1) - 2 * grey(-1, 0) - grey(-1, 1);
  const up = grey(-1, 1) + 2 * grey(0, 1) + grey(1, 1) - grey(-1, -1) - 2 * grey(0, -1) - grey(1, -1);
  const edge = Math.hypot(across, up);
  this.color(edge, edge, edge);
}
