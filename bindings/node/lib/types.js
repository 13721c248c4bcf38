// The types that values imply, where a kernel reads them differently from plain arrays of their shape.
'use strict';

const { Input } = require('./input');
const { Texture } = require('./texture');

/** The library has to be told that a texture's last axis is a vector in each cell, or that an Input's rows run on. */
function impliedTypeOf(value) {
  // gpu.js has types for vectors of these lengths. Longer ones are rows like any other.
  if (value instanceof Texture) return value.components >= 2 && value.components <= 4 ? value.type : '';
  return value instanceof Input && value.size.length > 1 ? 'Input' : '';
}

/** Text that is the same for two calls if their arguments have the same implied types. */
function impliedTypesOf(args) {
  let text = '';
  for (let index = 0; index < args.length; index++) {
    const type = impliedTypeOf(args[index]);
    if (type) text += index + type;
  }
  return text;
}

module.exports = { impliedTypeOf, impliedTypesOf };
