// `kernel.toString`, whose text is run in a realm that has nothing but JavaScript.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const vm = require('node:vm');
const { GPU, input } = require('polykern');

const gpu = new GPU({ backend: 'reference' });

/** Copies a result into this realm. */
const plain = value => structuredClone(value);
const rows = (...lists) => lists.map(list => Float32Array.from(list));
const load = (text, settings) => vm.runInNewContext(`(${text})`)(settings);
const exported = (source, settings, ...args) => load(gpu.createKernel(source, settings).toString(...args));

test('the text can be returned or exported, and gives rows of float32', () => {
  const text = gpu
    .createKernel('function (a) { return a[this.thread.y][this.thread.x] / 3; }', { output: [2, 2] })
    .toString([
      [0, 0],
      [0, 0],
    ]);
  const module = {};
  new Function('module', `module.exports = ${text};`)(module);
  for (const make of [new Function(`return ${text}`)(), module.exports])
    assert.deepEqual(
      make()([
        [1, 2],
        [3, Infinity],
      ]),
      rows([1 / 3, 2 / 3], [1, Infinity]),
    );
});

test('an array may have any size and form, and is 0 out of range', () => {
  const kernel = exported('a => a[1][this.thread.x] + 10 * a.length', { output: [3] }, [[0]]);
  const texture = gpu.createKernel('() => this.thread.x + 2 * this.thread.y + 1', { output: [2, 2], pipeline: true })();
  const typed = [Uint8Array.of(1, 2), Uint8Array.of(3, 4)];
  for (const value of [
    [
      [1, 2],
      [3, 4],
    ],
    rows([1, 2], [3, 4]),
    typed,
    input([1, 2, 3, 4], [2, 2]),
    texture,
  ])
    assert.deepEqual(plain(kernel(value)), Float32Array.of(23, 24, 20));
});

test('a whole number is exact and a fraction is float32, whatever the example was', () => {
  const { fround } = Math;
  for (const examples of [
    [1, 1],
    [0.5, -(2 ** 40)],
  ]) {
    const kernel = exported('(a, b) => [a * b % 7, a + b - b]', { output: [1] }, ...examples);
    const computed = (...args) => [...kernel(...args)[0]];
    assert.deepEqual(computed(12345, -54321), [(12345 * -54321) % 7, 12345]);
    assert.deepEqual(computed(3, 2 ** 40 + 1), [(3 * (2 ** 40 + 1)) % 7, 3]);
    assert.deepEqual(computed(0.1, 1000), [fround(fround(0.1) * 1000) % 7, fround(fround(0.1) + 1000) - 1000]);
    assert.deepEqual(computed(NaN, Infinity), [NaN, NaN]);
  }
});

test('many numbers, and integers in place of fractions, stay exact', () => {
  const kernel = exported('(m, a, b, c, d, e) => m[0] * a % 10 + b + c + d + e', { output: [1] }, [0], 1, 1, 1, 1, 1);
  assert.equal(kernel([3], 0.5, 0.5, 0.5, 0.5, 0.5)[0], 3.5);
  assert.equal(kernel(Int32Array.of(2 ** 24 + 1), 3, 0, 0, 0, 0)[0], (3 * (2 ** 24 + 1)) % 10);
});

test('double precision keeps all digits', () => {
  const kernel = exported('(a, n) => a[0] * n', { output: [1], precision: 'double' }, [0], 1);
  assert.deepEqual(plain(kernel([0.1], 0.7)), Float64Array.of(0.1 * 0.7));
});

test('array constants are carried along, and can be replaced', () => {
  const constants = { b: [1, -0, NaN], a: Int32Array.of(7), scale: 2, pair: [10, 20] };
  const source = 'function () { const c = this.constants; return c.b[this.thread.x] * c.a[0] * c.scale * c.pair[1]; }';
  const text = gpu.createKernel(source, { output: [3], constants, constantTypes: { pair: 'Array(2)' } }).toString();
  assert.deepEqual(plain(load(text)()), Float32Array.of(280, -0, NaN));
  const replaced = load(text, { constants: { b: [1, 2, 3], scale: 5, pair: [0, 0] } });
  assert.deepEqual(plain(replaced()), Float32Array.of(280, 560, 840));
  assert.throws(load(text, { constants: { b: [1] } }), /constant 'b' must have the shape \[3\], not \[1\]/);
});

test('a kernel map gives textures, which an exported kernel can read', () => {
  const map = {
    'a"b': function twice(n) {
      return 2 * n;
    },
  };
  const original = gpu.createKernelMap(map, 'a => twice(a[this.thread.x]) + 1', { output: [2], pipeline: true });
  const kernel = load(original.toString([0, 0]));
  const results = kernel(kernel([1, 2]).result);
  assert.deepEqual(plain([results.result.toArray(), results['a"b'].toArray()]), rows([7, 11], [6, 10]));
});

test('a graphical kernel reads an image, and has its pixels', () => {
  const image = { width: 1, height: 2, data: Uint8ClampedArray.of(1, 2, 3, 4, 5, 6, 7, 8) };
  const source = 'function (image) { const p = image[this.thread.y][0]; this.color(p.b, p.g, p.r); }';
  const kernel = exported(source, { output: [1, 2], graphical: true }, image);
  assert.throws(kernel.getPixels, /has been called/);
  kernel(image);
  assert.deepEqual(plain(kernel.getPixels()), Uint8ClampedArray.of(3, 2, 1, 255, 7, 6, 5, 255));
  assert.deepEqual(plain(kernel.getPixels(true)), Uint8ClampedArray.of(7, 6, 5, 255, 3, 2, 1, 255));
});

test('a seed gives the numbers that the kernel draws, call by call', () => {
  const original = gpu.createKernel('() => Math.random()', { output: [4], randomSeed: 12 });
  const kernel = load(original.toString());
  assert.deepEqual(plain([kernel(), kernel()]), [original(), original()]);
  const unseeded = exported('() => Math.random()', { output: [4] });
  assert.notDeepEqual(unseeded(), unseeded());
});

test("gpu.js's rules hold: flat reads, and a limit that ends a loop", () => {
  const source = 'function (a, n) { let sum = 0; for (let i = 0; i < n; i++) sum += a[i]; return sum; }';
  const kernel = exported(source, { output: [1], loopMaxIterations: 3 }, [[0]], 1);
  assert.equal(
    kernel(
      [
        [1, 2],
        [4, 8],
      ],
      100,
    )[0],
    7,
  );
});

test('without arguments, those of an earlier call are the example', () => {
  const original = gpu.createKernel('(a, flag) => flag ? a[0] : -1', { output: [1] });
  assert.throws(() => original.toString(), /argument 'a' is missing/);
  original([1], false);
  assert.equal(load(`${original}`)([5, 6], true)[0], 5);
});

test('what it cannot serve is an error that names the cause', () => {
  const settings = { output: [1], argumentTypes: { a: 'Array1D(2)' } };
  const kernel = exported('function row(a, n) { return a[n]; }', settings, [[0, 0]], 0);
  assert.deepEqual(
    plain(
      kernel(
        [
          [1, 2],
          [3, 4],
        ],
        1,
      ),
    ),
    rows([3, 4]),
  );
  assert.throws(() => kernel([[1, 2, 3]], 0), /row: argument 'a' must have the shape \[any, 2\], not \[1, 3\]/);
  assert.throws(() => kernel([1, 2], 0), /argument 'a' must have the shape \[any, 2\]/);
  assert.throws(() => kernel([[1, 2], [3]], 0), /argument 'a': the array is ragged/);
  assert.throws(() => kernel([[1, 2]], '0'), /argument 'n': it should be a number/);
  assert.throws(() => kernel([[1, 2]], [0]), /argument 'n' is of the kind Float32Array/);
  assert.throws(() => kernel([[1, 2]]), /exported for \(a, n\), and was given 1/);

  const sized = exported('a => new Array(a.length).length', { output: [1] }, [0, 0]);
  assert.throws(() => sized([1, 2, 3]), /argument 'a' must have the shape \[2\], not \[3\]/);
  assert.throws(() => exported('a => a[0]', { output: [1] }, 'text'), /argument 'a'/);
  const nativeFunctions = [{ name: 'half', source: 'float half(float n) { return n / 2.0; }' }];
  assert.throws(() => exported('() => half(1)', { output: [1], nativeFunctions }), /no portable body/);
});
