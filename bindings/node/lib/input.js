// A flat array with sizes, which a kernel reads as a nested one.
'use strict';

const { countOf, nest } = require('./arrays');

/** Sizes are given as `[x, y, z]` or as `{ x, y, z }`. */
function sizesFrom(sizes) {
  if (Array.isArray(sizes) || ArrayBuffer.isView(sizes)) return Array.from(sizes);
  if (sizes?.x === undefined) throw new TypeError('sizes must be an array, or an object with x and perhaps y and z');
  return [sizes.x, sizes.y, sizes.z].slice(0, sizes.z !== undefined ? 3 : sizes.y !== undefined ? 2 : 1);
}

/** The sizes outermost first. As in gpu.js, a last size of 0 stands for no axis. */
function shapeOfInput({ value, size }) {
  const shape = Array.from(size);
  while (shape.length > 1 && !shape[shape.length - 1]) shape.pop();
  if (!shape.every(length => Number.isInteger(length) && length >= 0)) {
    throw new RangeError(`Input sizes must be whole numbers, and these are [${shape.join(', ')}]`);
  }
  if (value?.length !== countOf(shape)) {
    const product = shape.length > 1 ? `${shape.join(' * ')} = ` : '';
    throw new RangeError(`Input size ${value?.length} does not match ${product}${countOf(shape)}`);
  }
  return shape.reverse();
}

class Input {
  constructor(value, size) {
    this.value = value;
    this.size = Array.isArray(size) ? size : Int32Array.from(sizesFrom(size));
    shapeOfInput(this);
  }

  toArray() {
    const shape = shapeOfInput(this);
    if (shape.length === 1) return this.value;
    return nest(ArrayBuffer.isView(this.value) ? this.value : Float32Array.from(this.value), shape);
  }
}

const input = (value, size) => new Input(value, size);

module.exports = { Input, input, shapeOfInput, sizesFrom };
