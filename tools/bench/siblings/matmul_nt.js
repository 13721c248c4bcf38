function (a, b) {
  let sum = 0;
  for (let k = 0; k < this.constants.n; k++) {
    sum += a[this.thread.y][k] * b[this.thread.x][k];
  }
  return sum;
}
