// Calls that give promises: asyncMode, exec and createPipeline.
'use strict';

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const test = require('node:test');
const { GPU, input } = require('polykern');

const floats = (...numbers) => Float32Array.from(numbers);
const gpu = new GPU();

function addTo(a, b) {
  return a[this.thread.x] + b[this.thread.x];
}

function scaled(a, by) {
  return a[this.thread.x] * by;
}

test('a promise is for the arguments and the settings at its call', async () => {
  const kernel = new GPU({ mode: 'async' }).createKernel(function (a) {
    return a[this.thread.x] + this.constants.plus;
  });
  const numbers = new Float32Array(1 << 16);
  const promises = [1, 2, 3].map(size =>
    kernel.setOutput([size]).setConstants({ plus: size })(numbers.fill(10 * size)),
  );
  structuredClone(numbers.buffer, { transfer: [numbers.buffer] });
  assert.deepEqual(await Promise.all(promises), [floats(11), floats(22, 22), floats(33, 33, 33)]);
});

test('a texture may be deleted while a call still needs it', async () => {
  const kernel = gpu.createKernel(scaled, { output: [1], pipeline: true, immutable: true, asyncMode: true });
  const texture = await kernel([1], 2);
  const promises = [kernel(texture, 3), kernel(texture, 4)];
  texture.delete();
  assert.deepEqual(
    (await Promise.all(promises)).map(result => result.toArray()),
    [floats(6), floats(8)],
  );
});

test('calls overwrite a texture in their order, whether or not they are awaited', async () => {
  const next = gpu.createKernel(
    function (a) {
      return a[0] + 1;
    },
    { output: [1], pipeline: true },
  );
  const reader = gpu.createKernel(scaled, { output: [1] });
  const counter = next([0]);
  next.exec(counter);
  next.exec(counter);
  assert.throws(() => counter.toArray(), /has to be awaited/);
  const readers = [
    reader.exec(counter, 1),
    gpu.createPipeline(a => reader(a, 2))(counter),
    gpu.createPipeline(a => a)(counter),
  ];
  assert.deepEqual(await Promise.all(readers), [floats(3), floats(6), floats(3)]);

  const earlier = next.exec([10]);
  assert.equal(next([20]), counter);
  assert.deepEqual([(await earlier).toArray(), counter.toArray()], [floats(11), floats(21)]);

  next.exec([30]);
  const failed = next.exec();
  await Promise.all([assert.rejects(reader.exec(counter, 1), /has failed/), assert.rejects(failed, /missing/)]);
  assert.deepEqual(counter.toArray(), floats(31));
});

test('getPixels waits for a call that was not awaited', async () => {
  const kernel = gpu.createKernel(
    function (red) {
      this.color(red, 0, 0);
    },
    { output: [1, 1], graphical: true, asyncMode: true },
  );
  for (const red of [1, 0]) {
    kernel(red);
    assert.deepEqual(await kernel.getPixels(), Uint8ClampedArray.of(255 * red, 0, 0, 255));
  }
});

test('a call that fails rejects its own promise only', async () => {
  const kernel = gpu.createKernel(scaled, { output: [1] });
  const [failed, next] = await Promise.allSettled([kernel.exec([1]), kernel.exec([1], 2)]);
  assert.match(failed.reason.message, /argument 'by' is missing/);
  assert.deepEqual(next.value, floats(2));
});

test('a pipeline is traced once, and gives the form that its function returned', async () => {
  const add = gpu.createKernel(addTo, { output: [2] });
  const scale = gpu.createKernel(scaled, { output: [2] });
  let traces = 0;
  const pipeline = gpu.createPipeline(
    function (a, by) {
      traces++;
      const offset = [0, 0];
      let sum = a;
      for (let step = 1; step <= this.constants.steps; step++) sum = add(sum, offset.fill(step));
      return { same: a, sum, scaled: scale(sum, by) };
    },
    { constants: { steps: 3 } },
  );
  assert.deepEqual(await pipeline([1, 2], 2), { same: floats(1, 2), sum: floats(7, 8), scaled: floats(14, 16) });
  scale.setOutput([1]);
  assert.deepEqual((await pipeline([0, 1], 0.5)).scaled, floats(3, 3.5));
  assert.equal(traces, 1);
  assert.deepEqual((await pipeline.setConstants({ steps: 1 })([0, 1], -1)).scaled, floats(-1));
});

test("a pipeline's intermediates keep their vectors", async () => {
  const pair = gpu.createKernel(
    function (a) {
      return [a[this.thread.x], 9];
    },
    { output: [2] },
  );
  const same = gpu.createKernel(
    function (a) {
      return a[this.thread.x];
    },
    { output: [2] },
  );
  assert.deepEqual(await gpu.createPipeline(a => [same(pair(a))])([1, 2]), [[floats(1, 9), floats(2, 9)]]);
});

test('a pipeline reads each argument as its kernel would, and ignores those that it does not use', async () => {
  const along = gpu.createKernel(
    function (a) {
      return a[0][this.thread.x];
    },
    { output: [4] },
  );
  const exact = gpu.createKernel(scaled, { output: [1], precision: 'double' });
  const rounded = gpu.createKernel(scaled, { output: [1] });
  const pipeline = gpu.createPipeline((grid, a) => [along(grid), exact(a, 1), rounded(a, 1), 7]);
  assert.deepEqual(await pipeline(input([1, 2, 3, 4], [2, 2]), [0.1], undefined), [
    floats(1, 2, 3, 4),
    Float64Array.of(0.1),
    floats(0.1),
    7,
  ]);
});

test('what cannot be traced is refused', async () => {
  const scale = gpu.createKernel(scaled, { output: [1] });
  for (const [body, cause] of [
    [a => scale(a, a[0]), /cannot be read/],
    [a => scale(a, a + 1), /arithmetic/],
    [a => scale(a, Math.random()), /Math.random/],
    [() => 'text', /must return a handle/],
    [async a => scale(a, 1), /synchronous/],
  ]) {
    await assert.rejects(gpu.createPipeline(body)([1]), cause);
  }
  assert.deepEqual(scale([Math.floor(Math.random()) + 1], 2), floats(2));
});

test("a pipeline's calls are fused", () => {
  const program = `
    const gpu = new (require('polykern').GPU)({ mode: 'cpu' });
    const first = gpu.createKernel(function first(a) { return a[this.thread.x] + 1; }, { output: [64] });
    const second = gpu.createKernel(function second(a) { return a[this.thread.x] * 2; }, { output: [64] });
    gpu.createPipeline(a => second(first(a)))(new Float32Array(64));`;
  const env = { ...process.env, POLYKERN_PROFILE: '1' };
  const { stderr } = spawnSync(process.execPath, ['-e', program], { env, encoding: 'utf8' });
  assert.match(stderr, /^polykern: 1 launch /);
});
