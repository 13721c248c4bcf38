// A kernel as JSON. The layout is gpu.js's, so what a program saved with gpu.js loads too.
'use strict';

const { nest } = require('./arrays');
const { TYPES, hostArrayOf } = require('./host-arrays');
const { read } = require('./tensors');
const { Texture } = require('./texture');
const { impliedTypeOf } = require('./types');

const SAVED = [
  'output',
  'pipeline',
  'immutable',
  'asyncMode',
  'graphical',
  'argumentTypes',
  'returnType',
  'precision',
  'tactic',
  'loopMaxIterations',
  'randomSeed',
  'dynamicOutput',
  'dynamicArguments',
  'injectedNative',
  'nativeFunctions',
];

const spelled = number => (Object.is(number, -0) ? '-0' : String(number));

/** JSON has no typed arrays, infinities or NaN, so such a constant is saved as `{ type, shape, numbers }`, in text. */
function savedConstant(value, Float) {
  if (typeof value === 'number') {
    return Object.is(JSON.parse(JSON.stringify(value)), value) ? value : { type: 'Number', numbers: [spelled(value)] };
  }
  const array = value instanceof Texture ? value.slot.layout : hostArrayOf(value, Float);
  if (!array) return value;
  const numbers = Array.from(value instanceof Texture ? read(value.slot) : array.flat(), spelled);
  return { type: array.isImage ? 'ImageData' : array.Type.name, shape: array.shape, numbers };
}

function loadedConstant(saved) {
  // That is how gpu.js's typed arrays come out of JSON.
  if (typeof saved === 'object' && saved?.[0] !== undefined && !ArrayBuffer.isView(saved)) {
    return Object.values(saved).map(loadedConstant);
  }
  if (!Array.isArray(saved?.numbers)) return saved;
  const { type, shape, numbers } = saved;
  if (type === 'Number') return Number(numbers[0]);
  if (type !== 'ImageData') return nest(TYPES.find(({ name }) => name === type).from(numbers), shape);
  const [height, width] = shape.slice(-3);
  const images = nest(Uint8Array.from(numbers), [numbers.length / (4 * width * height), 4 * width * height]);
  return shape.length === 3 ? { width, height, data: images[0] } : images.map(data => ({ width, height, data }));
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object ?? {}).map(([key, value]) => [key, change(value)]));

function toJSON(kernel) {
  const implied = Object.entries(mapValues(kernel.constants, impliedTypeOf)).filter(([, type]) => type);
  const nodes = [
    ...kernel.functions,
    ...(kernel.subKernels ?? []).map(subKernel => ({ ...subKernel, isSubKernel: true })),
    { name: kernel.label, source: kernel.source, isRootKernel: true },
  ];
  return {
    settings: {
      ...Object.fromEntries(SAVED.map(name => [name, kernel[name]])),
      argumentNames: kernel.argumentNames,
      constants: mapValues(kernel.constants, value => savedConstant(value, kernel.Float)),
      constantTypes: { ...kernel.constantTypes, ...Object.fromEntries(implied) },
    },
    functionNodes: nodes.map(settings => ({ settings })),
  };
}

/** gpu.js saves a function with its syntax tree and the types that it guessed, which must not count as declared. */
function settingsOf(node) {
  return node?.ast ? { ...node.settings, argumentTypes: null, returnType: null } : node?.settings;
}

/** Gives the `source` and the `settings`. */
function fromJSON(json) {
  const nodes = Array.isArray(json.functionNodes) ? json.functionNodes.map(settingsOf).filter(Boolean) : [];
  const root = nodes.find(node => node.isRootKernel);
  if (!root) throw new TypeError('source parameter not a function, and not what toJSON gives');
  const map = nodes.filter(node => node.isSubKernel);
  return {
    source: root.source,
    settings: {
      // gpu.js keeps some settings only with the function, and has its own spelling for one.
      loopMaxIterations: root.loopMaxIterations,
      argumentTypes: json.settings?.argumentsTypes,
      ...json.settings,
      constants: mapValues(json.settings?.constants, loadedConstant),
      functions: nodes.filter(node => node !== root && !node.isSubKernel),
      subKernels: map.length > 0 ? map.map(({ name, source, property = name }) => ({ name, source, property })) : null,
    },
  };
}

module.exports = { toJSON, fromJSON, spelled };
