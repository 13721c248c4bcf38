// `utils` and `alias`.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { alias, input, utils } = require('polykern');

const counting = length => Float32Array.from({ length }, (_, i) => i);
const plain = value => (typeof value === 'number' ? value : Array.from(value, plain));

test('alias renames a function, an arrow function, a method and a text', () => {
  const methods = {
    scale(x /* ) */, by = Math.max(1, 3)) {
      return x * by;
    },
  };
  const sources = [
    function old(x) {
      return x * 3;
    },
    x => {
      return x * 3;
    },
    methods.scale,
    'x => x * 3 // }',
  ];
  for (const source of sources) {
    const triple = alias('triple', source);
    assert.match(triple.toString(), /^function triple\(x/);
    assert.equal(triple(5), 15);
  }
});

test('alias refuses what is no name, and what is no function', () => {
  for (const name of ['two words', '1st', 'f(){}', 'return', '', 7]) {
    assert.throws(() => alias(name, () => 1), /is not an identifier/);
  }
  for (const source of [undefined, {}, 'f(1)']) assert.throws(() => alias('f', source), /is not a function/);
  assert.throws(() => alias('f', Math.abs), /is not valid JavaScript/);
});

test('the parts of a function are found in its text', () => {
  const text = 'function /* ( */ mix(a, // first\n b = [1, 2]) { return "}"; }';
  assert.equal(utils.getFunctionNameFromString(text), 'mix');
  assert.deepEqual(utils.getArgumentNamesFromString(text), ['a', 'b']);
  assert.equal(utils.getFunctionBodyFromString(text), ' return "}"; ');
  assert.equal(utils.getFunctionNameFromString('function(a) { function inner() {} }'), null);
  assert.deepEqual(utils.getArgumentNamesFromString('a => Math.abs(a)'), ['a']);
});

test('getMinifySafeName gives the name of the variable that a function returns', () => {
  assert.equal(
    utils.getMinifySafeName(() => counting),
    'counting',
  );
  assert.equal(
    utils.getMinifySafeName(function () {
      return plain;
    }),
    'plain',
  );
  assert.throws(() => utils.getMinifySafeName(() => utils.clone), /Unrecognized function type/);
});

test('flattenFunctionToString takes along what a function uses', () => {
  const text = utils.flattenFunctionToString('function f(x) { return Math.abs(lib.twice(x)) + this.offset; }', {
    findDependency: (object, name) => (object === 'lib' ? `function ${name}(x) { return 2 * x; }` : null),
    thisLookup: () => '100',
  });
  assert.equal(new Function(`${text}; return f(-4);`)(), 108);
});

test('flat arrays are nested, and nested ones flattened', () => {
  assert.deepEqual(plain(utils.erect2DPackedFloat(counting(8), 3, 2)), [
    [0, 1, 2],
    [3, 4, 5],
  ]);
  assert.deepEqual(plain(utils.erect3DFloat(counting(16), 2, 1, 2)), [[[0, 4]], [[8, 12]]]);
  assert.deepEqual(plain(utils.erectArray3(counting(8), 2)), [
    [0, 1, 2],
    [4, 5, 6],
  ]);
  assert.deepEqual(plain(utils.splitArray(counting(4), 2)), [
    [0, 1],
    [2, 3],
  ]);
  assert.deepEqual(plain(utils.flipPixels(counting(12), 1, 3)), [8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3]);
  const target = new Float32Array(5);
  utils.flattenTo([[[1, 2]], [[3, 4]]], target);
  assert.deepEqual(plain(target), [1, 2, 3, 4, 0]);
});

test('dimensions have x first', () => {
  assert.deepEqual(
    utils.getDimensions([
      [1, 2, 3],
      [4, 5, 6],
    ]),
    Int32Array.of(3, 2),
  );
  assert.deepEqual(utils.getDimensions(input(counting(6), [3, 2]), true), Int32Array.of(3, 2, 1));
  assert.throws(() => utils.getDimensions(3), /Unknown dimensions of 3/);
});
