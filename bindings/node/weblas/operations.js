// The library's operations in weblas's terms. Each takes matrices as Inputs or Textures, and gives a Texture.
'use strict';

const { Callee, openDevice } = require('../lib/calls');
const { hostArrayOf } = require('../lib/host-arrays');
const native = require('../lib/native');
const { Slot } = require('../lib/slots');
const { read, upload } = require('../lib/tensors');
const { Texture } = require('../lib/texture');
const { matrix, scalars, sizes } = require('./checks');

/** A program that reshapes to ever new sizes must not fill the memory with operations. */
const MOST_CALLEES = 256;
const callees = new Map();
/** It is opened by the first call, so that a program that does not use weblas pays nothing. */
let device = null;

const textureOf = slot => new Texture({ texture: slot, output: [...slot.layout.shape].reverse() });
/** Rows and columns. */
const shapeOf = x => [...(x instanceof Texture ? x.output : x.size)].reverse();

/** Calls an operation of native/operations.cpp, and gives all its results. */
function callAll(name, options, args, results) {
  const key = `${name} ${options}`;
  if (!callees.has(key)) {
    if (callees.size === MOST_CALLEES) callees.clear();
    const slot = Slot.of(id => native.makeOperation(id, name, options));
    callees.set(key, new Callee({ device: (device ??= openDevice()), slot, name, results }));
  }
  return callees.get(key).call(args).map(textureOf);
}

const call = (name, options, ...args) => callAll(name, options, args, 1)[0];

/** Copies the data, or without data gives zeros. */
function create(M, N, data) {
  sizes({ 'the number of rows': M, 'the number of columns': N });
  const array = hostArrayOf(matrix('the data', data ?? new Float32Array(M * N), M, N), Float32Array);
  return textureOf(upload((device ??= openDevice()), array));
}

const numbersOf = texture => read(texture.slot);

/** Y is a matrix or a number. */
const saxpy = (a, X, Y) => call('axpy', [], ...scalars({ a }), X, Y);
const sscal = (a, b, X) => saxpy(a, X, ...scalars({ b }));
const sstd = (mu, sigma, X) => call('standardize', [], X, ...scalars({ mu, sigma }));
/** weblas's default bounds are `Number.MIN_VALUE` and `Number.MAX_VALUE`, which in float32 are these. */
const sclmp = (a, b, X) => call('clamp', [], X, ...scalars({ a: a ?? 0, b: b ?? Infinity }));

function sgemm(alpha, A, B, beta, C, { transposedB }) {
  const product = [...scalars({ alpha }), A, B];
  if (!C) return call('product', [Number(transposedB)], ...product);
  return call('gemm', [Number(transposedB)], ...product, ...scalars({ beta: beta ?? 0 }), C);
}

/** Checks the sizes of windows over an image, and gives them as a list. */
function windows(channels, factor, stride, X) {
  const options = sizes({ channels, factor, stride });
  const [, columns] = shapeOf(X);
  if (columns % channels === 0) return options;
  throw new RangeError(`the second dimension, ${columns}, must be a multiple of channels, ${channels}`);
}

const sdwns = (channels, factor, stride, X) => call('max_pool', windows(channels, factor, stride, X), X);

function slokn(channels, factor, stride, margin, X) {
  return call('im2col', [...windows(channels, factor, stride, X), ...sizes({ margin: margin ?? 0 }, 0)], X);
}

const reshape = (X, M, N) => call('reshape', sizes({ 'the number of rows': M, 'the number of columns': N }), X);
const transpose = X => call('transpose', [], X);

function split(X, stride) {
  const options = sizes({ stride });
  const [, columns] = shapeOf(X);
  if (columns % (2 * stride) === 0) return callAll('split', options, [X], 2);
  throw new RangeError(`the number of columns, ${columns}, must be a multiple of two stripes of ${stride}`);
}

function combine(first, second, stride) {
  const [one, other] = [first, second].map(X => shapeOf(X).join(' x '));
  if (one !== other) throw new RangeError(`row and column counts must be equal, and are ${one} and ${other}`);
  return call('combine', sizes({ stride }), first, second);
}

module.exports = {
  create,
  numbersOf,
  shapeOf,
  saxpy,
  sscal,
  sstd,
  sclmp,
  sgemm,
  sdwns,
  slokn,
  reshape,
  transpose,
  split,
  combine,
};
