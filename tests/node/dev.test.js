// The `dev` mode, in which a kernel's own function runs.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { GPU, input } = require('polykern');

const rows = (...lists) => lists.map(list => Float32Array.from(list));
const create = (...args) => new GPU({ mode: 'dev' }).createKernel(...args);

test('a kernel has its closure, and visits the cells in order', () => {
  const visits = [];
  const kernel = create(function (a) {
    visits.push(`${this.thread.x}${this.thread.y}${this.thread.z}`);
    return a[this.thread.z][this.thread.x] * this.constants.scale + this.output.x;
  })
    .setOutput([2, 1, 2])
    .setConstants({ scale: 10 });
  assert.deepEqual(kernel(input([1, 2, 3, 4], [2, 2])), [rows([12, 22]), rows([32, 42])]);
  assert.deepEqual(visits, ['000', '100', '001', '101']);
});

test('a cell may be an array, a source a text, and a call awaited', async () => {
  const kernel = create('function () { return [this.thread.x, 0.1]; }', { output: [2], precision: 'double' });
  assert.deepEqual(await kernel.exec(), [Float64Array.of(0, 0.1), Float64Array.of(1, 0.1)]);
  assert.throws(
    create(
      function () {
        return this.thread.x ? [1, 2] : 1;
      },
      { output: [2] },
    ),
    /arrays of one shape/,
  );
});

test('a texture is read as an array', () => {
  const texture = new GPU().createKernel(
    function () {
      return this.thread.x;
    },
    { output: [3], pipeline: true },
  )();
  assert.deepEqual(
    create(function (a) {
      return a[2 - this.thread.x];
    })(texture),
    Float32Array.of(2, 1, 0),
  );
});

test('helpers are found by name, and a kernel map keeps their values', () => {
  const gpu = new GPU({ mode: 'dev' }).addFunction(function column() {
    return this.thread.x;
  });
  function twice(x) {
    return 2 * x;
  }
  /* global column */
  const kernel = gpu.createKernelMap(
    { doubled: twice },
    function () {
      return twice(column()) + 1;
    },
    { output: [3] },
  );
  assert.deepEqual(kernel(), { result: Float32Array.of(1, 3, 5), doubled: Float32Array.of(0, 2, 4) });
  assert.deepEqual(gpu.createKernel(() => column(), { output: [2] })(), Float32Array.of(0, 1));
  assert.equal('column' in globalThis, false);
});

test('a graphical kernel has its top row first', () => {
  const kernel = create(
    function () {
      this.color(this.thread.y, 0.5, 2);
    },
    { output: [1, 2], graphical: true },
  );
  kernel();
  assert.deepEqual([...kernel.getPixels()], [255, 127, 255, 255, 0, 127, 255, 255]);
  assert.deepEqual([...kernel.getPixels(true)], [0, 127, 255, 255, 255, 127, 255, 255]);
});
