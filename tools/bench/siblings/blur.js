function (image) {
  const last = this.constants.n - 1;
  let red = 0;
  let green = 0;
  let blue = 0;
  for (let dy = -2; dy <= 2; dy++) {
    for (let dx = -2; dx <= 2; dx++) {
      const y = Math.min(Math.max(this.thread.y + dy, 0), last);
      const x = Math.min(Math.max(this.thread.x + dx, 0), last);
      red += image[y][x][0];
      green += image[y][x][1];
      blue += image[y][x][2];
    }
  }
  return [red / 25, green / 25, blue / 25];
}
