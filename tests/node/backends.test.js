// The package's own plugins work, and give the same results.
'use strict';

const assert = require('node:assert/strict');
const test = require('node:test');
const { GPU, input } = require('polykern');

const N = 150;
const cells = value => Array.from({ length: N }, (_, y) => Float32Array.from({ length: N }, (_, x) => value(x, y)));
const a = cells((x, y) => (x + 2 * y) % 7);
const product = cells((x, y) => a[y].reduce((sum, left, k) => sum + left * a[k][x], 0));

function multiply(left, right) {
  let sum = 0;
  for (let k = 0; k < this.constants.n; k++) sum += left[this.thread.y][k] * right[k][this.thread.x];
  return sum;
}

for (const backend of ['cpu', 'vulkan', 'gl', 'gles2']) {
  test(`${backend} runs calls, textures and pipelines, on this thread and in the background`, async () => {
    const gpu = new GPU({ backend });
    const settings = { output: [N, N], constants: { n: N } };
    const kernel = gpu.createKernel(multiply, settings);
    assert.deepEqual(kernel(a, input(Float32Array.from(a.flatMap(row => [...row])), [N, N])), product);
    assert.equal(kernel.backend, backend);

    const negate = gpu.createKernel(function (m) {
      return 0 - m[this.thread.y][this.thread.x];
    }, settings);
    const texture = await negate.setPipeline(true).exec(a);
    assert.deepEqual(await kernel.exec(texture, texture), product);
    assert.deepEqual(await gpu.createPipeline(m => negate(kernel(m, a)))(texture), product);
  });
}

test('a native function in GLSL moves its kernel to a GPU', () => {
  const gpu = new GPU().addNativeFunction('blend', 'float blend(float a, float b) { return mix(a, b, 0.25); }');
  const kernel = gpu.createKernel('function () { return blend(0, 8); }', { output: [1] });
  assert.deepEqual(kernel(), Float32Array.of(2));
  assert.notEqual(kernel.backend, 'cpu');
});
