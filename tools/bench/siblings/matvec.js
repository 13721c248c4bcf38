function (a, v) {
  let sum = 0;
  for (let k = 0; k < this.constants.n; k++) {
    sum += a[this.thread.x][k] * v[k];
  }
  return sum;
}
