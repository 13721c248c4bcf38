// weblas's `pipeline`: its operations on matrices that stay on the device.
'use strict';

const { allBlamed, blamed, show } = require('./checks');
const operations = require('./operations');

function checkedShape(shape) {
  if (typeof shape === 'object' && shape?.length === 2) return [shape[0], shape[1]];
  throw new TypeError(`a Tensor is of order two, so its shape must be [rows, columns], and is ${show(shape)}`);
}

function textureIn(name, tensor) {
  if (!(tensor instanceof Tensor)) throw new TypeError(`${name} must be a Tensor, and is ${show(tensor)}`);
  if (tensor.texture) return tensor.texture;
  throw new Error(`${name} has been deleted, by delete() or by a method that was not told to keep it`);
}

function tensorOf(texture) {
  return Object.assign(Object.create(Tensor.prototype), { texture, shape: operations.shapeOf(texture) });
}

/** Gives what `use` makes of the tensors' textures, and then deletes the tensors, unless they are to be kept. */
function consume(method, tensors, keep, use) {
  const result = blamed(`Tensor.${method}`, () => use(...tensors.map(tensor => textureIn('the tensor', tensor))));
  if (!keep) for (const tensor of tensors) tensor.delete();
  return result;
}

/** It is no class, since weblas's manual calls it without `new`. */
function Tensor(shape, data) {
  const tensor = tensorOf(blamed('Tensor', () => operations.create(...checkedShape(shape), data)));
  return new.target ? Object.assign(this, tensor) : tensor;
}

Object.assign(Tensor.prototype, {
  [Symbol.toStringTag]: 'Tensor',

  /** Frees the memory now. The garbage collector would do so later. */
  delete() {
    this.texture?.delete();
    this.texture = null;
    this.shape = null;
  },

  transfer(keep) {
    return consume('transfer', [this], keep, operations.numbersOf);
  },

  reshape(shape, keep) {
    return consume('reshape', [this], keep, X => tensorOf(operations.reshape(X, ...checkedShape(shape))));
  },

  transpose(keep) {
    return consume('transpose', [this], keep, X => tensorOf(operations.transpose(X)));
  },

  split(stride, keep) {
    return consume('split', [this], keep, X => operations.split(X, stride).map(tensorOf));
  },
});

Tensor.combine = (first, second, stride, keep) =>
  consume('combine', [first, second], keep, (one, other) => tensorOf(operations.combine(one, other, stride)));

function sgemm(alpha, A, B, beta, C) {
  const [a, b, c] = [textureIn('A', A), textureIn('B', B), C && textureIn('C', C)];
  const [N, K] = B.shape;
  if (A.shape[1] !== K) {
    throw new RangeError(`the second dimension of A is ${A.shape[1]}, and that of B, which is transposed, is ${K}`);
  }
  if (C && C.shape[1] !== N) throw new RangeError(`C must be a row of ${N} numbers, and is ${C.shape.join(' x ')}`);
  return tensorOf(operations.sgemm(alpha, a, b, beta, c, { transposedB: true }));
}

/** For an operation that takes `count` numbers, and then one matrix. */
function onTensor(operation, count) {
  return (...args) => tensorOf(operation(...args.slice(0, count), textureIn('X', args[count])));
}

const pipeline = {
  Tensor,
  ...allBlamed('pipeline.', {
    sgemm,
    sscal: onTensor(operations.sscal, 2),
    sclmp: onTensor(operations.sclmp, 2),
    sdwns: onTensor(operations.sdwns, 3),
    slokn: onTensor(operations.slokn, 4),
  }),
};

module.exports = { pipeline };
