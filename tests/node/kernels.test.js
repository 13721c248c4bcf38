// Kernels as a gpu.js program makes and calls them.
'use strict';

const assert = require('node:assert/strict');
const test = require('node:test');
const vm = require('node:vm');
const { GPU, Texture, input } = require('polykern');

const floats = (...numbers) => Float32Array.from(numbers);
const gpu = new GPU();

function copy(a) {
  return a[this.thread.x];
}

function copy2d(a) {
  return a[this.thread.y][this.thread.x];
}

test('results are nested arrays whose rows are Float32Arrays', () => {
  const place = function () {
    return this.thread.x + 10 * this.thread.y + 100 * this.thread.z;
  };
  assert.deepEqual(gpu.createKernel(place, { output: [2] })(), floats(0, 1));
  assert.deepEqual(gpu.createKernel(place, { output: { x: 1, y: 2, z: 2 } })(), [
    [floats(0), floats(10)],
    [floats(100), floats(110)],
  ]);
  assert.deepEqual(
    gpu
      .createKernel(function () {
        return [this.thread.x, 7];
      })
      .setOutput([2])(),
    [floats(0, 7), floats(1, 7)],
  );
});

test('an array may be plain, typed, an input, or from another realm', () => {
  const kernel = gpu.createKernel(copy2d, { output: [2, 2] });
  const shared = new Float32Array(new SharedArrayBuffer(16));
  shared.set([1, 2, 3, 4]);
  for (const matrix of [
    [
      [1, 2],
      [3, 4],
    ],
    [floats(1, 2), [3, 4]],
    [Uint8ClampedArray.of(1, 2), Uint8ClampedArray.of(3, 4)],
    input([1, 2, 3, 4], [2, 2]),
    input(Float64Array.of(1, 2, 3, 4), { x: 2, y: 2 }),
    input(shared, [2, 2]),
    vm.runInNewContext('[Int16Array.of(1, 2), Int16Array.of(3, 4)]'),
  ]) {
    assert.deepEqual(kernel(matrix), [floats(1, 2), floats(3, 4)]);
  }
  assert.deepEqual(kernel([Uint8Array.of(1, 2), floats(-0.5, 300)]), [floats(1, 2), floats(-0.5, 300)]);
});

test('large arrays give the same results, wherever their rows lie', () => {
  const [width, height] = [301, 203];
  const flat = Float32Array.from({ length: width * height + 1 }, (_, index) => index).subarray(1);
  const rows = Array.from({ length: height }, (_, y) => flat.subarray(y * width, (y + 1) * width));
  const kernel = gpu.createKernel(copy2d, { output: [width, height] });
  const swapped = [rows[0], rows[2], rows[1], ...rows.slice(3)];
  assert.deepEqual(kernel(input(flat, [width, height])), rows);
  for (const matrix of [rows, swapped, rows.map(row => row.slice()), rows.map(row => Array.from(row))]) {
    assert.deepEqual(
      kernel(matrix),
      matrix.map(row => Float32Array.from(row)),
    );
  }
});

test('whole numbers stay exact, and plain arrays are float32', () => {
  const odd = 2 ** 24 + 1;
  const parity = gpu.createKernel(
    function (a, n) {
      return [a[0] % 2, (n * n) % 2];
    },
    { output: [1] },
  );
  assert.deepEqual(parity(Int32Array.of(odd), 4097), [floats(1, 1)]);
  assert.deepEqual(parity([odd], 1.5), [floats(0, 0.25)]);
  const inverse = gpu.createKernel(
    function (n) {
      return 1 / n;
    },
    { output: [1] },
  );
  assert.deepEqual(
    [0, -0, Infinity, NaN].map(n => inverse(n)[0]),
    [Infinity, -Infinity, 0, NaN],
  );
});

test("precision 'double' keeps every digit", () => {
  assert.deepEqual(gpu.createKernel(copy, { output: [1], precision: 'double' })([0.1]), Float64Array.of(0.1));
});

test('settings and sizes may change between calls', () => {
  const kernel = gpu.createKernel(function (a) {
    return a[this.thread.x] * this.constants.by[0] + this.constants.plus;
  });
  kernel.setConstants({ by: [2], plus: 1, note: 'unused' });
  assert.deepEqual(kernel([1, 2]), floats(3, 5));
  assert.deepEqual(kernel([1, 2, 3]), floats(3, 5, 7));
  assert.deepEqual(kernel.setOutput([1]).setConstants({ by: [3], plus: 0 })([1, 2]), floats(3));
  kernel.output[0] = 2;
  assert.deepEqual(kernel([1, 2]), floats(3, 6));
  assert.throws(() => kernel.setConstants({ by: [3] })([1, 2]), /plus/);
});

test('a loop ends at loopMaxIterations, and has no limit without it', () => {
  const count = gpu.createKernel(
    function (n) {
      let turns = 0;
      for (let i = 0; i < n; i++) turns++;
      return turns;
    },
    { output: [1] },
  );
  assert.deepEqual(count(5000), floats(5000));
  assert.deepEqual(count.setLoopMaxIterations(10)(5000), floats(10));
});

test('a seed gives the same random numbers again', () => {
  const draw = gpu.createKernel(
    function () {
      return Math.random();
    },
    { output: [4], randomSeed: 5 },
  );
  const [first, second] = [draw(), draw()];
  assert.notDeepEqual(first, second);
  assert.deepEqual(draw.setRandomSeed(5)(), first);
});

test('a seed does not start again for an argument of another kind', () => {
  const draw = gpu.createKernel('a => a[0][0] + Math.random()', { output: [4], randomSeed: 5 });
  assert.notDeepEqual(draw([[0]]), draw(input([0], [1, 1])));
});

test('helpers come from the GPU and from the kernel, under any of their names', () => {
  const twice = x => 2 * x;
  const own = new GPU({ mode: 'cpu', functions: [twice] })
    .injectNative('function one() { return 1; }\nfunction two() { return one() + one(); }')
    .addNativeFunction('half', 'function half(x) { return x / two(); }');
  const kernel = own.createKernel('function (x) { return twice(x) + half(x) + third(x); }', { output: [1] });
  assert.deepEqual(
    kernel.addFunction(
      function (x) {
        return x / 3;
      },
      { name: 'third' },
    )(6),
    floats(17),
  );
});

test('a kernel map gives each helper under its key or its position', () => {
  function square(x) {
    return x * x;
  }
  function main() {
    return square(this.thread.x + 2) + 1;
  }
  const settings = { output: [2] };
  assert.deepEqual(gpu.createKernelMap({ kept: square }, main, settings)(), {
    result: floats(5, 10),
    kept: floats(4, 9),
  });
  assert.deepEqual(gpu.createKernelMap([square], main, settings)(), { result: floats(5, 10), 0: floats(4, 9) });
});

test('an immutable kernel gives a new texture, and another overwrites its last one', () => {
  const fresh = gpu.createKernel(copy, { output: [1], pipeline: true, immutable: true });
  const textures = [fresh([1]), fresh([2])];
  assert.ok(textures[0] instanceof Texture);
  assert.deepEqual(
    textures.map(texture => texture.toArray()),
    [floats(1), floats(2)],
  );

  const next = gpu.createKernel(
    function (a) {
      return a[0] + 1;
    },
    { output: [1], pipeline: true },
  );
  const counter = next([0]);
  const snapshot = counter.clone();
  const reader = gpu.createKernel(
    function () {
      return this.constants.counter[0];
    },
    { output: [1], constants: { counter } },
  );
  assert.deepEqual(reader(), floats(1));
  assert.equal(next(counter), counter);
  assert.deepEqual([reader(), snapshot.toArray()], [floats(2), floats(1)]);
  counter.clear();
  assert.deepEqual([reader(), snapshot.toArray()], [floats(0), floats(1)]);
});

test("a texture's cells keep their vectors, while an array is read flat", () => {
  const pairs = gpu.createKernel(
    function () {
      return [this.thread.x, 5];
    },
    { output: [2], pipeline: true },
  )();
  const kernel = gpu.createKernel(copy, { output: [2] });
  assert.deepEqual(kernel(pairs), [floats(0, 5), floats(1, 5)]);
  assert.deepEqual(kernel(pairs.toArray()), floats(0, 5));
});

test('combined kernels may use one kernel twice', () => {
  const add = gpu.createKernel(
    function (a, b) {
      return a[this.thread.x] + b[this.thread.x];
    },
    { output: [1] },
  );
  assert.deepEqual(gpu.combineKernels(add, (a, b) => add(add(a, a), add(b, b)))([1], [10]), floats(22));
});

test('a graphical kernel reads an image and draws one', () => {
  const image = { width: 1, height: 2, data: Uint8ClampedArray.of(255, 0, 0, 255, 0, 51, 0, 255) };
  const kernel = gpu.createKernel(
    function (picture) {
      const pixel = picture[this.thread.y][this.thread.x];
      this.color(pixel.r, pixel.g, this.thread.y);
    },
    { output: [1, 2], graphical: true },
  );
  assert.equal(kernel(image), undefined);
  assert.deepEqual(kernel.getPixels(), Uint8ClampedArray.of(255, 0, 255, 255, 0, 51, 0, 255));
  assert.deepEqual(kernel.getPixels(true), Uint8ClampedArray.of(0, 51, 0, 255, 255, 0, 255, 255));
  assert.deepEqual([kernel.canvas.width, kernel.canvas.height], [1, 2]);
});

test('a kernel survives JSON text, with constants that JSON lacks', () => {
  function parity(n) {
    return n % 2;
  }
  const kernel = gpu.createKernelMap(
    { odd: parity },
    function (x) {
      return parity(this.constants.large[0]) + Math.min(x, this.constants.limit);
    },
    { output: [1], constants: { large: Int32Array.of(2 ** 24 + 1), limit: Infinity } },
  );
  assert.deepEqual(gpu.createKernel(JSON.parse(JSON.stringify(kernel)))(3), { result: floats(4), odd: floats(1) });
});

test('JSON in the layout of the first release loads', () => {
  const saved = {
    settings: { output: [2], constants: { a: { type: 'Float32Array', shape: [2], numbers: ['1.5', '-Infinity'] } } },
    functionNodes: [
      { settings: { name: 'twice', source: 'x => 2 * x' } },
      { settings: { source: 'function () { return twice(this.constants.a[this.thread.x]); }', isRootKernel: true } },
    ],
  };
  assert.deepEqual(gpu.createKernel(saved)(), floats(3, -Infinity));
});

test('small calls follow every change of their arguments', () => {
  const kernel = gpu.createKernel(
    function (a, n) {
      return a[this.thread.x] * n;
    },
    { output: [2], pipeline: true, immutable: true },
  );
  const large = gpu.createKernel(
    function (a) {
      return a[this.thread.x % 2];
    },
    { output: [1 << 15] },
  );
  let texture = kernel([1, 2], 1);
  let expected = floats(1, 2);
  for (const n of [2, 3, 0.5, -1, 70000, true, 2 ** -14, 0]) {
    texture = kernel(texture, n);
    expected = expected.map(x => x * n);
    assert.deepEqual(texture.toArray(), expected);
    assert.deepEqual(large(texture).subarray(2, 4), expected);
  }
  for (const [a, wanted] of [
    [
      [1, 2],
      [2, 4],
    ],
    [
      [3, 4],
      [6, 8],
    ],
    [Int32Array.of(5, 6), [10, 12]],
    [[7], [14, 0]],
  ]) {
    assert.deepEqual(kernel(a, 2).toArray(), floats(...wanted));
  }
});

test('constants stay as they were copied, and those that are not read may be anything', () => {
  const constants = Object.assign(Object.create({ inherited: 10 }), { table: [1], names: ['a', 'b'] });
  const kernel = gpu.createKernel(
    function () {
      return this.constants.table[0] + this.constants.inherited;
    },
    { output: [1.5], constants },
  );
  assert.deepEqual(kernel(), floats(11));
  constants.table[0] = 2;
  assert.deepEqual(kernel.setTactic('precision')(), floats(11));
  assert.deepEqual(kernel.setConstants(constants)(), floats(12));
});

test("pipeline gives arrays on the processor, which 'cpu' overwrites and 'webasm' does not", () => {
  const [cpu, webasm] = ['cpu', 'webasm'].map(mode => new GPU({ mode }).createKernel(copy2d, { pipeline: true }));
  const first = cpu([[1], [2]]).reverse();
  assert.equal(cpu([[3], [4]]), first);
  assert.deepEqual(first, [floats(3), floats(4)]);
  assert.deepEqual([webasm([[1]]), webasm([[2]])], [[floats(1)], [floats(2)]]);
});

test("JSON in gpu.js's form loads, without the types that gpu.js guessed", () => {
  const node = settings => ({ ast: {}, settings });
  const saved = {
    settings: { output: [1], constants: { a: { 0: 3, 1: 4 } } },
    functionNodes: [
      node({ name: 'half', source: 'function half(x) { return x / 2; }', argumentTypes: ['Integer'] }),
      node({ source: 'function (x) { return half(x) + this.constants.a[1]; }', isRootKernel: true }),
    ],
  };
  assert.deepEqual(gpu.createKernel(saved)(0.5), floats(4.25));
});
