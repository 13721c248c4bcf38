function (a, b) {
  let best = Infinity;
  for (let k = 0; k < this.constants.n; k++) {
    best = Math.min(best, a[this.thread.y][k] + b[k][this.thread.x]);
  }
  return best;
}
