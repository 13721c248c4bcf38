function (a, b) {
  let sum = 0;
  for (let k = 0; k < this.constants.n; k++) {
    sum += b[k][this.thread.x] * a[k][this.thread.y];
  }
  return sum;
}
