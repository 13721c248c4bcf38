function (inputs, weights, bias) {
  function relu(v) {
    return Math.max(v, 0);
  }
  let sum = bias[this.thread.x];
  for (let k = 0; k < 256; k++) {
    sum += inputs[this.thread.y][k] * weights[k][this.thread.x];
  }
  return relu(sum - 64);
}
