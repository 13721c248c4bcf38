// Bad input throws an Error that names the cause, and the kernel works afterwards.
'use strict';

const assert = require('node:assert/strict');
const test = require('node:test');
const { GPU, input } = require('polykern');

const gpu = new GPU();

function corner(grid) {
  return grid[0][0];
}

function detached(length) {
  const array = new Float32Array(length);
  structuredClone(array.buffer, { transfer: [array.buffer] });
  return array;
}

function deleted() {
  const texture = gpu.createKernel(corner, { output: [1, 1], pipeline: true })([[1]]);
  texture.delete();
  texture.delete();
  return texture;
}

const endless = [];
endless.push(endless);
const emptied = input(new Float32Array(4), [2, 2]);
emptied.value = detached(4);
const long = new Float32Array(1 << 15);

const BAD_ARGUMENTS = [
  [[[1, 2], [3]], /ragged: its item \[1\] is an array of length 1, and should be an array of length 2/],
  [[[1, 2], 3], /ragged/],
  [[1, [2]], /ragged/],
  [[long, long.subarray(1)], /ragged/],
  [[[1, '2']], /its item \[0\]\[1\] is of type string, and should be a number/],
  [[[1, null]], /is null/],
  [[[1, undefined]], /is undefined/],
  [detached(4), /detached/],
  [[Float32Array.of(1), detached(1)], /detached/],
  [emptied, /detached/],
  [deleted(), /destroyed/],
  [endless, /at most 5 axes/],
  ['text', /of type string/],
  [undefined, /is undefined/],
  [{ length: 2 }, /of type Object/],
  [new DataView(new ArrayBuffer(8)), /of type DataView/],
  [Promise.resolve(), /awaited/],
  [{ width: 2, height: 2, data: new Uint8Array(3) }, /cannot have 3 bytes/],
];

test('a bad argument is named, with its fault', async () => {
  const kernel = gpu.createKernel(corner, { output: [1] });
  for (const [value, cause] of BAD_ARGUMENTS) {
    const isRight = ({ message }) => message.startsWith("corner: argument 'grid': ") && cause.test(message);
    assert.throws(() => kernel(value), isRight, String(cause));
    await assert.rejects(kernel.exec(value), isRight, String(cause));
    assert.deepEqual(kernel([[7]]), Float32Array.of(7));
  }
  assert.throws(() => kernel(), /argument 'grid' is missing/);
  const lookUp = gpu.createKernel(
    function () {
      return this.constants.table[0][0];
    },
    { output: [1] },
  );
  assert.throws(lookUp.setConstants({ table: [[1], []] }), /constant 'table': the array is ragged/);
});

test('a bad constant is refused however the kernel names it', () => {
  const settings = { output: [1], constants: { table: [[1], []] } };
  for (const body of ['const { table = [7] } = this.constants; return table[0];', 'return table[0][0];']) {
    assert.throws(gpu.createKernel(`function () { ${body} }`, settings), /constant 'table': the array is ragged/);
  }
});

test('a getter that calls a kernel cannot mix two calls up', () => {
  const kernel = gpu.createKernel(corner, { output: [1] });
  const row = Object.defineProperty([1, 2], 1, { get: () => kernel([[9]])[0] });
  assert.throws(() => kernel([row]), /getter/);
});

test('bad settings are refused', () => {
  for (const [settings, cause] of [
    [{ output: [0] }, /output\[0\] is 0/],
    [{ output: [NaN] }, /is NaN/],
    [{ output: [1e5, 1e5, 1e3] }, /length|allocation/],
    [{ output: [2 ** 40] }, /1099511627776/],
    [{ output: 'big' }, /sizes must be/],
    [{ output: [1], graphical: true }, /2 dimensions/],
    [{ output: [1], precision: 'half' }, /precision must be one of/],
    [{ output: [1], returnType: 'Text' }, /Text/],
    [{ output: [1], loopMaxIterations: -1 }, /loopMaxIterations/],
    [{ output: [1], functions: [42] }, /function not properly defined/],
    [{ output: [1], argumentTypes: { a: 'Array', b: 'Array' } }, /unable to find argument a/],
  ]) {
    assert.throws(() => gpu.createKernel(corner, settings)([[1]]), cause);
  }
  assert.throws(() => new GPU({ mode: 'webgl' }), /"webgl" is not supported/);
  assert.throws(() => new GPU({ backend: 'cuda' }), /cuda/);
  assert.throws(() => gpu.createKernel(42), /not a function/);
  assert.throws(() => input([1, 2, 3], [2, 2]), /Input size 3 does not match 2 \* 2 = 4/);
});

test("a mistake in a kernel's text is shown at its place", () => {
  assert.throws(
    gpu.createKernel('function move(speed) {\n  return sped;\n}', { output: [1] }),
    /move: line 2, column 10/,
  );
});

test('what has been destroyed says so', async () => {
  const own = new GPU();
  const kernel = own.createKernel(corner, { output: [1] });
  const pipeline = own.createPipeline(grid => kernel(grid));
  const running = kernel.exec([[3]]);
  await own.destroy();
  assert.deepEqual(await running, Float32Array.of(3));
  assert.throws(() => kernel([[1]]), /destroyed/);
  await assert.rejects(pipeline([[1]]), /destroyed/);
  for (const method of ['toArray', 'clone', 'clear']) assert.throws(() => deleted()[method](), /destroyed/);
});
