function (a, b) {
  const phase = 20 * a[this.thread.x];
  return Math.tanh(Math.sin(phase) + Math.cos(phase * b[this.thread.x]));
}
