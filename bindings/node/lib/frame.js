// Writes a call down as numbers for the addon, and reads what that answers. native/frame.hpp is the other side.
'use strict';

const { TYPES } = require('./host-arrays');
const native = require('./native');

const NUMBER = 0;
const BOOLEAN = 1;
const SLOT = 2;
const ARRAY = 3;

const { numbers } = native;
/** Small arrays cross in one buffer. These are its views, by `DType`. */
const stages = TYPES.map(Type => new Type(native.stage));
const STAGE_BYTES = native.stage.byteLength;
const NOTHING_LENT = Object.freeze([]);

let position = 0;
let staged = 0;
let lent = NOTHING_LENT;
let uses = 0;

/** Starts a use of the frame, and gives a ticket for `end`. */
function begin() {
  position = 0;
  staged = 0;
  lent = NOTHING_LENT;
  return ++uses;
}

/** Gives the arrays that are lent to the call. The addon's answer follows what was written. */
function end(ticket) {
  if (ticket !== uses) throw new Error("an argument's getter used polykern while the argument was being read");
  const arrays = lent;
  lent = NOTHING_LENT;
  return arrays;
}

function write(number) {
  numbers[position++] = number;
}

function writeScalar(value) {
  write(typeof value === 'number' ? NUMBER : BOOLEAN);
  write(value);
}

function writeSlot(slot) {
  write(SLOT);
  write(slot.id);
}

function writeArray(array) {
  const { Type, shape } = array;
  const type = TYPES.indexOf(Type);
  const bytes = array.count * Type.BYTES_PER_ELEMENT;
  const fits = staged + bytes <= STAGE_BYTES;
  write(ARRAY);
  write(fits);
  write(fits ? staged : lent.length);
  if (fits) {
    array.copyTo(stages[type], staged / Type.BYTES_PER_ELEMENT);
    staged += Math.ceil(bytes / 8) * 8;
  } else {
    lent = [...lent, array.flat()];
  }
  write(type);
  write(array.isImage);
  write(shape.length);
  for (let axis = 0; axis < shape.length; axis++) write(shape[axis]);
}

function readLayout() {
  const Type = TYPES[numbers[position++]];
  const isImage = numbers[position++] !== 0;
  const shape = new Array(numbers[position++]);
  let count = 1;
  for (let axis = 0; axis < shape.length; axis++) count *= shape[axis] = numbers[position++] | 0;
  return { Type, isImage, shape, count };
}

/** A copy of what the addon put on the stage. */
const readStage = ({ Type, count }) => stages[TYPES.indexOf(Type)].slice(0, count);

module.exports = { STAGE_BYTES, begin, end, write, writeScalar, writeSlot, writeArray, readLayout, readStage };
