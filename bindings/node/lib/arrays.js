// Between nested arrays and flat typed ones.
'use strict';

/** The sizes of an array and of its first items, outermost first. */
function shapeOf(value) {
  const shape = [];
  for (let item = value; Array.isArray(item) || ArrayBuffer.isView(item); item = item[0]) {
    if (shape.length === 5) throw new RangeError('an array may have at most 5 axes');
    shape.push(item.length);
  }
  return shape;
}

/** Copies a nested array's numbers into a typed array, and gives that. Throws unless it has the shape throughout. */
function flatten(value, shape, target, offset = 0) {
  const path = shape.map(() => 0);
  const last = shape.length - 1;
  const refuse = (item, depth, wanted) => {
    const place = depth === 0 ? 'it' : `its item [${path.slice(0, depth).join('][')}]`;
    const isList = Array.isArray(item) || ArrayBuffer.isView(item);
    const found = isList ? `an array of length ${item.length}` : item == null ? item : `of type ${typeof item}`;
    const ragged = isList || (depth <= last && typeof item === 'number');
    throw new TypeError(`${ragged ? 'the array is ragged: ' : ''}${place} is ${found}, and should be ${wanted}`);
  };
  const copy = (list, axis) => {
    const length = shape[axis];
    const typed = ArrayBuffer.isView(list);
    if ((!typed && !Array.isArray(list)) || list.length !== length) refuse(list, axis, `an array of length ${length}`);
    if (axis < last) {
      for (path[axis] = 0; path[axis] < length; path[axis]++) copy(list[path[axis]], axis + 1);
      return;
    }
    const start = offset;
    offset += length;
    if (typed) return target.set(list, start);
    for (let index = 0; index < length; index++) {
      const number = list[index];
      // A hole, as in `new Array(n)`, becomes NaN.
      if (typeof number !== 'number' && typeof number !== 'boolean' && index in list) {
        path[axis] = index;
        refuse(number, axis + 1, 'a number');
      }
      target[start + index] = number;
    }
  };
  copy(value, 0);
  return target;
}

/** gpu.js's form of a result: arrays of arrays, of which the innermost are views of `flat`. */
function nest(flat, shape) {
  if (shape.length <= 1) return flat;
  const { buffer, constructor: Row, BYTES_PER_ELEMENT: size } = flat;
  const width = shape[shape.length - 1];
  let start = flat.byteOffset - width * size;
  const level = axis => {
    const items = new Array(shape[axis]);
    for (let index = 0; index < items.length; index++) {
      items[index] = axis < shape.length - 2 ? level(axis + 1) : new Row(buffer, (start += width * size), width);
    }
    return items;
  };
  return level(0);
}

/** How many numbers an array of this shape has. */
function countOf(shape) {
  let count = 1;
  for (let axis = 0; axis < shape.length; axis++) count *= shape[axis];
  return count;
}

function sameSizes(a, b) {
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

module.exports = { shapeOf, flatten, nest, countOf, sameSizes };
