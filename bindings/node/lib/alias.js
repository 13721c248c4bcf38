// Gives a function another name, which is the name that kernels call it by.
'use strict';

const { inspect } = require('node:util');
const { isIdentifier, splitFunction } = require('./source');

/** A copy of `source`, a function or its text, that is declared as `name`. Like a kernel, it has no closure. */
function alias(name, source) {
  if (!isIdentifier(name)) throw new TypeError(`alias: the name ${inspect(name)} is not an identifier`);
  const parts = ['function', 'string'].includes(typeof source) && splitFunction(String(source));
  if (!parts) throw new TypeError(`alias: the source of ${name} is not a function, but ${inspect(source)}`);
  try {
    // Compiled apart first, so that a text cannot close the function and go on outside it.
    new Function(parts.parameters, parts.body);
  } catch (cause) {
    throw new SyntaxError(`alias: the source of ${name} is not valid JavaScript: ${cause.message}`, { cause });
  }
  return new Function(`return function ${name}(${parts.parameters}) {${parts.body}};`)();
}

module.exports = { alias };
