function (p, q) {
  let sum = 0;
  for (let k = 0; k < 64; k++) {
    const difference = p[this.thread.y][k] - q[this.thread.x][k];
    sum += difference * difference;
  }
  return Math.sqrt(sum);
}
