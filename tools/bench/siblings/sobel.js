function (a) {
  const x = this.thread.x;
  const y = this.thread.y;
  const last = this.constants.n - 1;
  if (x < 1 || y < 1 || x >= last || y >= last) return 0;
  const across = a[y - 1][x + 1] + 2 * a[y][x + 1] + a[y + 1][x + 1] - a[y - 1][x - 1] - 2 * a[y][x - 1] - a[y + 1][x - 1];
  const down = a[y + 1][x - 1] + 2 * a[y + 1][x] + a[y + 1][x + 1] - a[y - 1][x - 1] - 2 * a[y - 1][x] - a[y - 1][x + 1];
  return Math.sqrt(across * across + down * down);
}
