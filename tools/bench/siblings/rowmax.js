function (a) {
  let most = -Infinity;
  for (let k = 0; k < this.constants.n; k++) {
    most = Math.max(most, a[this.thread.x][k]);
  }
  return most;
}
