function (u) {
  const n = this.constants.n;
  let sum = 0;
  for (let dy = -1; dy <= 1; dy++) {
    for (let dx = -1; dx <= 1; dx++) {
      sum += u[(this.thread.y + dy + n) % n][(this.thread.x + dx + n) % n];
    }
  }
  return sum / 9;
}
