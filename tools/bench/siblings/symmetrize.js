function (a) {
  return 0.5 * (a[this.thread.y][this.thread.x] + a[this.thread.x][this.thread.y]);
}
