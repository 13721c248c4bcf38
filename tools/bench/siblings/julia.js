function (cr, ci) {
  let re = 3 * this.thread.x / this.constants.n - 1.5;
  let im = 3 * this.thread.y / this.constants.n - 1.5;
  for (let step = 0; step < 200; step++) {
    if (re * re + im * im > 4) return step;
    const next = re * re - im * im + cr;
    im = 2 * re * im + ci;
    re = next;
  }
  return 200;
}
