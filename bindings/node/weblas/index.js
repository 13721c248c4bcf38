// weblas 0.9. The functions here take flat arrays with their sizes, and give a new Float32Array.
'use strict';

const { flatten, shapeOf } = require('../lib/arrays');
const { allBlamed, matrix, scalars, show, sizes } = require('./checks');
const { gpu } = require('./gpu');
const operations = require('./operations');
const { pipeline } = require('./pipeline');

function transfer(texture) {
  const numbers = operations.numbersOf(texture);
  texture.delete();
  return numbers;
}

/** For an operation that takes two numbers and a matrix. */
const elementwise = operation => (M, N, a, b, X) => transfer(operation(a, b, matrix('X', X, ...sizes({ M, N }))));

const { saxpy, sscal, sstd, sclmp, sgemm, sdwns } = allBlamed('', {
  sscal: elementwise(operations.sscal),
  sstd: elementwise(operations.sstd),
  sclmp: elementwise(operations.sclmp),

  saxpy(N, a, X, Y) {
    sizes({ N });
    const [y] = typeof Y === 'object' && Y !== null ? [matrix('Y', Y, 1, N)] : scalars({ Y: Y === null ? 0 : Y });
    return transfer(operations.saxpy(a, matrix('X', X, 1, N), y));
  },

  sgemm(M, N, K, alpha, A, B, beta, C) {
    sizes({ M, N, K });
    const [a, b, c] = [matrix('A', A, M, K), matrix('B', B, K, N), C == null ? null : matrix('C', C, 1, N)];
    // Else a whole matrix would pass for its first row.
    if (C?.length > N) throw new RangeError(`C must be a vector of N = ${N} numbers, and has ${C.length}`);
    return transfer(operations.sgemm(alpha, a, b, beta, c, { transposedB: false }));
  },

  sdwns(M, N, channels, factor, stride, X) {
    sizes({ M, N, channels });
    return transfer(operations.sdwns(channels, factor, stride, matrix('X', X, M, N * channels)));
  },
});

/** Keeps the type of the array, whatever that is. */
function transpose(rows, columns, array) {
  sizes({ rows, columns }, 0);
  if (typeof array !== 'object' || !(array?.length >= rows * columns)) {
    throw new RangeError(`the sizes need an array of ${rows * columns} numbers, which ${show(array)} is not`);
  }
  const result = new array.constructor(rows * columns);
  for (let y = 0; y < rows; y++) for (let x = 0; x < columns; x++) result[x * rows + y] = array[y * columns + x];
  return result;
}

function fromArray(rows, Type, transposed) {
  const shape = shapeOf(rows);
  if (shape.length !== 2) throw new TypeError(`it takes an array of rows of numbers, which ${show(rows)} is not`);
  const flat = flatten(rows, shape, new Float64Array(shape[0] * shape[1]));
  return (Type ?? Float32Array).from(transposed ? transpose(...shape, flat) : flat);
}

const util = allBlamed('util.', { fromArray, transpose });

// Node finds the names for `import` in this statement, as long as each value is a plain identifier.
module.exports = { saxpy, sscal, sgemm, sstd, sdwns, sclmp, pipeline, gpu, util };
