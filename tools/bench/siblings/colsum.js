function (a) {
  let sum = 0;
  for (let k = 0; k < this.constants.n; k++) {
    sum += a[k][this.thread.x];
  }
  return sum;
}
