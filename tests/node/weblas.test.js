// weblas's functions, against plain arithmetic. The numbers are small halves, so that float32 is exact.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const polykern = require('polykern');
const weblas = require('polykern/weblas');

const { gpu, pipeline, util } = weblas;
const { Tensor } = pipeline;

const range = length => Array.from({ length }, (_, index) => index);
/** A flat matrix of `cell(row, column)`. */
const table = (M, N, cell) => Float32Array.from(range(M * N), index => cell(Math.floor(index / N), index % N));
const sample = (M, N) => table(M, N, (y, x) => ((y * 7 + x * 5) % 11) - 4.5);

test('the package has weblas under its own names too', () => {
  assert.equal(polykern.weblas, weblas);
  for (const [name, member] of Object.entries(weblas)) assert.equal(polykern[name], member);
});

test('the elementwise functions', () => {
  const X = sample(3, 7);
  const Y = sample(7, 3);
  assert.deepEqual(
    weblas.saxpy(21, 2.5, X, Y),
    X.map((x, index) => 2.5 * x + Y[index]),
  );
  assert.deepEqual(weblas.saxpy(2, 0.5, Int8Array.of(2, 4, 6), 1.5), Float32Array.of(2.5, 3.5));
  assert.deepEqual(
    weblas.sscal(3, 7, -0.5, 1.5, [...X]),
    X.map(x => -0.5 * x + 1.5),
  );
  assert.deepEqual(
    weblas.sstd(3, 7, 1.25, 0.5, X),
    X.map(x => (x - 1.25) / 0.5),
  );
  assert.deepEqual(
    weblas.sclmp(3, 7, -1, 2, X),
    X.map(x => Math.min(Math.max(x, -1), 2)),
  );
  assert.deepEqual(weblas.sclmp(1, 3, null, null, [-1, 1, Infinity]), Float32Array.of(0, 1, Infinity));
});

test('sgemm adds C to each row, and takes B transposed in a pipeline', () => {
  const [M, N, K] = [5, 3, 7];
  const [A, B, C] = [sample(M, K), sample(K, N), sample(1, N)];
  const product = table(M, N, (y, x) => 2 * range(K).reduce((sum, k) => sum + A[y * K + k] * B[k * N + x], 0));
  const expected = product.map((number, index) => number + 0.5 * C[index % N]);
  assert.deepEqual(weblas.sgemm(M, N, K, 2, A, B, 0.5, null), product);
  assert.deepEqual(weblas.sgemm(M, N, K, 2, A, B, 0.5, C), expected);

  const [a, b, c] = [new Tensor([M, K], A), Tensor([N, K], util.transpose(K, N, B)), new Tensor([1, N], C)];
  assert.deepEqual(pipeline.sgemm(2, a, b, 0.5, c).transfer(), expected);
  const out = gpu.gl.createOutputTexture(M, N);
  gpu.sgemm(M, N, K, 2, a.texture, b.texture, 0.5, c.texture, out);
  assert.deepEqual(new Float32Array(gpu.gl.readData(M, N)), expected);
});

test('sdwns and slokn take windows of pixels whose channels lie side by side', () => {
  const [M, N, channels] = [5, 7, 3];
  const X = sample(M, N * channels);
  const pixel = (y, x, channel) => (y >= 0 && y < M && x >= 0 && x < N ? X[(y * N + x) * channels + channel] : 0);
  const pooled = table(2, 3 * channels, (y, column) => {
    const x = Math.floor(column / channels);
    return Math.max(...range(4).map(k => pixel(2 * y + (k >> 1), 2 * x + (k & 1), column % channels)));
  });
  assert.deepEqual(weblas.sdwns(M, N, channels, 2, 2, X), pooled);

  const patches = pipeline.slokn(channels, 2, 2, 1, new Tensor([M, N * channels], X));
  assert.deepEqual(patches.shape, [4 * 5, 4 * channels]);
  assert.deepEqual(
    patches.transfer(),
    table(4 * 5, 4 * channels, (patch, column) => {
      const k = Math.floor(column / channels);
      return pixel(2 * Math.floor(patch / 5) + (k >> 1) - 1, 2 * (patch % 5) + (k & 1) - 1, column % channels);
    }),
  );
});

test('a Tensor is rearranged, and deleted unless it is kept', () => {
  const X = table(3, 8, (y, x) => 10 * y + x);
  const tensor = new Tensor([3, 8], X);
  assert.deepEqual(
    tensor.transpose(true).reshape([2, 12]).transfer(),
    table(8, 3, (y, x) => 10 * x + y),
  );
  const [even, odd] = tensor.split(2);
  assert.throws(() => tensor.transfer(), /Tensor.transfer: the tensor has been deleted/);
  assert.deepEqual(
    odd.transfer(true),
    table(3, 4, (y, x) => 10 * y + [2, 3, 6, 7][x]),
  );
  assert.deepEqual(Tensor.combine(even, odd, 2).transfer(), X);
  assert.equal(even.shape, null);
});

test('a Tensor keeps its numbers when the array changes', () => {
  const X = new Float32Array(101 * 201).fill(1);
  const tensor = new Tensor([101, 201], X);
  X.fill(2);
  assert.ok(tensor.transfer().every(x => x === 1));
});

test('fromArray flattens rows or columns', () => {
  assert.deepEqual(
    util.fromArray([
      [1, 2, 3],
      [4, 5, 6],
    ]),
    Float32Array.of(1, 2, 3, 4, 5, 6),
  );
  assert.deepEqual(
    util.fromArray(
      [
        [1, 2, 3],
        [4, 5, 6],
      ],
      Int32Array,
      true,
    ),
    Int32Array.of(1, 4, 2, 5, 3, 6),
  );
});

test('bad arguments are refused, with the cause', () => {
  const X = sample(2, 3);
  const tensor = new Tensor([2, 3], X);
  const detached = sample(2, 3);
  structuredClone(detached.buffer, { transfer: [detached.buffer] });
  const refusals = [
    [() => weblas.sscal(2, 4, 1, 0, X), /sscal: X has 6 numbers, and its sizes need 8/],
    [() => weblas.sscal(-2, 3, 1, 0, X), /M must be a whole number/],
    [() => weblas.sscal(2, 3, '1', 0, X), /a must be a number/],
    [() => weblas.sscal(2, 3, 1, 0, detached), /X: .*detached/],
    [() => weblas.saxpy(2, 1, 'ab', 0), /X must be a flat array/],
    [() => weblas.sgemm(2, 2, 3, 1, X, X, 1, sample(2, 2)), /C must be a vector of N = 2/],
    [() => weblas.sdwns(2, 3, 1, 3, 1, X), /sdwns: .*window/],
    [() => new Tensor([6], X), /order two/],
    [() => tensor.reshape([4, 2]), /Tensor.reshape: .*\[4, 2\]/],
    [() => tensor.split(2), /multiple of two stripes/],
    [() => pipeline.sscal(1, 0, X), /pipeline.sscal: X must be a Tensor/],
    [() => pipeline.sdwns(2, 1, 1, tensor), /multiple of channels/],
    [() => pipeline.sgemm(1, tensor, new Tensor([3, 2], X)), /second dimension of A is 3/],
    [() => util.fromArray([[1, 2], [3]]), /ragged/],
  ];
  for (const [call, cause] of refusals) assert.throws(call, cause);
  assert.deepEqual(tensor.transfer(), X);
});
