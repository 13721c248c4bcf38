// The arrays and pictures that a program may pass to a kernel, all as one kind of thing.
'use strict';

const { countOf, flatten, shapeOf } = require('./arrays');
const { Input, shapeOfInput } = require('./input');

/** In the order of the library's `DType`. */
const TYPES = [
  Uint8Array,
  Int8Array,
  Uint16Array,
  Int16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
];

// By name, since an array from another realm, such as a test runner's, has other constructors.
const INTEGER_TYPES = new Map([
  ...TYPES.filter(Type => !Type.name.startsWith('Float')).map(Type => [Type.name, Type]),
  ['Uint8ClampedArray', Uint8Array],
]);

const isList = value => Array.isArray(value) || (ArrayBuffer.isView(value) && value.length !== undefined);

/** The name of the type that all the innermost rows have, if they have one. */
function rowTypeOf(value, rank) {
  if (rank === 1 || !Array.isArray(value)) return value?.[Symbol.toStringTag];
  const type = rowTypeOf(value[0], rank - 1);
  return type && value.every(item => rowTypeOf(item, rank - 1) === type) ? type : undefined;
}

function refuseIfDetached(value, rank) {
  if (Array.isArray(value)) {
    if (rank > 1) value.forEach(item => refuseIfDetached(item, rank - 1));
  } else if (ArrayBuffer.isView(value) && value.length === 0) {
    try {
      new Uint8Array(value.buffer);
    } catch {
      throw new TypeError("the array's buffer is detached: it was transferred elsewhere");
    }
  }
}

class HostArray {
  /** `rows` is nested as `rowsShape` says. Integers keep their type, and all other numbers become `Float`. */
  constructor(rows, rowsShape, shape, Float, isImage = false) {
    this.rows = rows;
    this.rowsShape = rowsShape;
    this.shape = shape;
    this.count = countOf(shape);
    this.rowType = rowTypeOf(rows, rowsShape.length);
    this.Type = INTEGER_TYPES.get(this.rowType) ?? Float;
    this.isImage = isImage;
    if (this.count === 0) refuseIfDetached(rows, rowsShape.length);
  }

  copyTo(target, offset) {
    if (!Array.isArray(this.rows)) return target.set(this.rows, offset);
    try {
      flatten(this.rows, this.rowsShape, target, offset);
    } catch (error) {
      refuseIfDetached(this.rows, this.rowsShape.length);
      throw error;
    }
  }

  /** All the numbers in one typed array. That is the program's own memory, if they lie in one piece there. */
  flat() {
    const own = this.rowType === this.Type.name || INTEGER_TYPES.has(this.rowType) ? this.#inOnePiece() : null;
    if (own) return own;
    const copy = new this.Type(this.count);
    this.copyTo(copy, 0);
    return copy;
  }

  /** The rows of an earlier result are like that. */
  #inOnePiece() {
    const { rowsShape } = this;
    let first = this.rows;
    while (Array.isArray(first)) first = first[0];
    const { buffer, byteOffset } = first;
    let end = byteOffset;
    const follows = (list, axis) => {
      if (list?.length !== rowsShape[axis]) return false;
      if (axis < rowsShape.length - 1) return Array.isArray(list) && list.every(item => follows(item, axis + 1));
      return list.buffer === buffer && list.byteOffset === (end += list.byteLength) - list.byteLength;
    };
    const bytes = this.count * this.Type.BYTES_PER_ELEMENT;
    return follows(this.rows, 0) && end === byteOffset + bytes ? new this.Type(buffer, byteOffset, this.count) : null;
  }
}

/** The `ImageData` of a canvas, or of something that is like one. */
function pixelsOf(value) {
  if (typeof value?.getContext === 'function') {
    return value.getContext('2d').getImageData(0, 0, value.width, value.height);
  }
  const isBytes = INTEGER_TYPES.get(value?.data?.[Symbol.toStringTag]) === Uint8Array;
  return isBytes && Number.isInteger(value.width) && Number.isInteger(value.height) ? value : null;
}

function imagesOf(values) {
  const images = values.map(pixelsOf);
  const { width, height } = images[0];
  for (const image of images) {
    if (image?.width !== width || image.height !== height) throw new TypeError('the images differ in size');
    refuseIfDetached(image.data, 1);
    if (image.data.length !== width * height * 4) {
      throw new TypeError(`an image of ${width} x ${height} RGBA pixels cannot have ${image.data.length} bytes`);
    }
  }
  const rows = images.map(image => image.data);
  return new HostArray(rows, [rows.length, rows[0].length], [rows.length, height, width, 4], Uint8Array, true);
}

/** Gives null for a value that is no array, `Input` or image. */
function hostArrayOf(value, Float) {
  if (isList(value)) {
    if (typeof value[0] === 'object' && !isList(value[0]) && pixelsOf(value[0])) return imagesOf(value);
    const shape = shapeOf(value);
    return new HostArray(value, shape, shape, Float);
  }
  if (value instanceof Input) {
    refuseIfDetached(value.value, 1);
    if (!isList(value.value)) throw new TypeError("an Input's value must be an array");
    return new HostArray(value.value, [value.value.length], shapeOfInput(value), Float);
  }
  const pixels = pixelsOf(value);
  if (!pixels) return null;
  const image = imagesOf([pixels]);
  image.shape = image.shape.slice(1);
  return image;
}

module.exports = { TYPES, hostArrayOf };
