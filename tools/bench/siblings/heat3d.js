function (u) {
  const x = this.thread.x;
  const y = this.thread.y;
  const z = this.thread.z;
  const last = this.constants.n - 1;
  if (x === 0 || y === 0 || z === 0 || x === last || y === last || z === last) return u[z][y][x];
  const around = u[z][y][x - 1] + u[z][y][x + 1] + u[z][y - 1][x] + u[z][y + 1][x] + u[z - 1][y][x] + u[z + 1][y][x];
  return u[z][y][x] + 0.1 * (around - 6 * u[z][y][x]);
}
