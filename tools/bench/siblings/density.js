function (points) {
  let sum = 0;
  for (let j = 0; j < this.constants.n; j++) {
    const dx = points[j][0] - points[this.thread.x][0];
    const dy = points[j][1] - points[this.thread.x][1];
    sum += Math.exp(-20 * (dx * dx + dy * dy));
  }
  return sum;
}
