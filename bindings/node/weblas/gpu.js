// weblas's `gpu`: its operations as they write into textures. There is no WebGL context behind them.
'use strict';

const { Texture } = require('../lib/texture');
const { allBlamed, show } = require('./checks');
const operations = require('./operations');

/** The texture that was written last, which `readData` reads. */
let target = null;

const getPad = N => (4 - (N % 4)) % 4;

function checked(name, texture, M, N) {
  if (!(texture instanceof Texture)) throw new TypeError(`${name} must be a texture, and is ${show(texture)}`);
  const shape = operations.shapeOf(texture).join(' x ');
  if (shape === `${M} x ${N}`) return texture;
  throw new RangeError(`${name} is ${shape}, and its sizes need ${M} x ${N}`);
}

function store(result, out) {
  checked('the output', out, ...operations.shapeOf(result)).slot.release();
  out.texture = result.slot;
  target = out;
}

/** In weblas, each row of a texture ends in zeros up to a multiple of four, which a wider read includes. */
function encode(M, N, X, out) {
  const columns = X?.output?.[0];
  if (N !== columns + getPad(columns) || N === columns) return store(checked('X', X, M, N).clone(), out);
  const numbers = operations.numbersOf(checked('X', X, M, columns));
  const padded = new Float32Array(M * N);
  for (let row = 0; row < M; row++) padded.set(numbers.subarray(row * columns, (row + 1) * columns), row * N);
  store(operations.create(M, N, padded), out);
}

const gpu = {
  gl: {
    context: { deleteTexture: texture => texture?.delete() },
    getPad,
    ...allBlamed('gpu.gl.', {
      createDataTexture: operations.create,
      createOutputTexture: (M, N) => operations.create(M, N, null),
      readData: (M, N) => operations.numbersOf(checked('the latest output', target, M, N)).buffer,
    }),
  },
  ...allBlamed('gpu.', {
    encode,
    sscal: (M, N, a, b, X, out) => store(operations.sscal(a, b, checked('X', X, M, N)), out),
    sclmp: (M, N, a, b, X, out) => store(operations.sclmp(a, b, checked('X', X, M, N)), out),
    sdwns(M, N, channels, factor, stride, X, out) {
      store(operations.sdwns(channels, factor, stride, checked('X', X, M, N * channels)), out);
    },
    sgemm(M, N, K, alpha, A, B, beta, C, out) {
      const [a, b, c] = [checked('A', A, M, K), checked('B', B, N, K), C && checked('C', C, 1, N)];
      store(operations.sgemm(alpha, a, b, beta, c, { transposedB: true }), out);
    },
  }),
};

module.exports = { gpu };
