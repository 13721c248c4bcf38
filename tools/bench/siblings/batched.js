function (a, b) {
  let sum = 0;
  for (let k = 0; k < this.constants.n; k++) {
    sum += a[this.thread.z][this.thread.y][k] * b[this.thread.z][k][this.thread.x];
  }
  return sum;
}
