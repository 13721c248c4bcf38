// Checks a kernel's settings, and describes them in the form that native/kernels.cpp reads.
'use strict';

const { helpersFrom } = require('./helpers');
const { codeOf, functionsIn, isIdentifier } = require('./source');
const { utils } = require('./utils');

// In the order of the library's enumerations.
const TACTICS = ['speed', 'balanced', 'precision'];
const PRECISIONS = [null, 'single', 'unsigned', 'double'];

function choice(setting, value, choices) {
  if (choices.includes(value)) return choices.indexOf(value);
  throw new Error(`${setting} must be one of ${choices.filter(Boolean).join(', ')}, and is ${String(value)}`);
}

function text(setting, value) {
  if (typeof (value ?? '') !== 'string') throw new TypeError(`${setting} must be given as text`);
  return value ?? '';
}

/** The text of a function, by which the library knows it under this name. */
function named(name, source) {
  const isExpression = /^\s*(function\b|\(|[\w$]+\s*=>)/.test(codeOf(source));
  const needsName = isExpression && isIdentifier(name ?? '') && name !== utils.getFunctionNameFromString(source);
  return needsName ? `const ${name} = ${source}` : source;
}

function describeHelper({ name, source, argumentTypes, returnType }) {
  return {
    source: named(name, source),
    argumentTypes: Array.from(argumentTypes, type => text('a type', type)),
    returnType: text('returnType', returnType),
  };
}

/** In gpu.js's `cpu` mode, native functions and injected text are JavaScript. */
const isJavaScript = source => /^\s*function\b/.test(codeOf(source));

function seedOf(seed) {
  if (seed != null && !Number.isFinite(seed)) throw new TypeError('randomSeed must be a number');
  return seed;
}

function mostIterationsOf(most) {
  const count = Number(most ?? 0);
  if (!(count >= 0)) throw new RangeError('loopMaxIterations must be a number, and not negative');
  return count < 2 ** 32 ? Math.ceil(count) : 0;
}

/** `argumentTypes` and `constantTypes` are those that the values have, which count where none is declared. */
function describe(kernel, argumentTypes, constantTypes) {
  for (const setting of ['plugins', 'subKernels']) {
    if (!Array.isArray(kernel[setting] ?? [])) throw new TypeError(`${setting} must be an array`);
  }
  const foreign = kernel.plugins?.find(plugin => plugin?.functionMatch !== 'Math.random()');
  if (foreign) throw new Error(`the plugin ${foreign.name} edits gpu.js's shaders, which polykern does not use`);
  const declared = index => text('a type', kernel.argumentTypes?.[index]);
  const injected = text('injectedNative', kernel.injectedNative);
  const inJavaScript = kernel.nativeFunctions.filter(({ source }) => isJavaScript(source));
  const injectedFunctions = isJavaScript(injected) ? functionsIn(injected) : [];
  const declaredConstants = Object.entries(kernel.constantTypes ?? {}).filter(([name]) => name in constantTypes);
  return {
    name: kernel.label,
    source: kernel.source,
    functions: helpersFrom([...injectedFunctions, ...inJavaScript, ...kernel.functions]).map(describeHelper),
    map: (kernel.subKernels ?? []).map(({ name, source }) => named(name, String(source))),
    nativeFunctions: kernel.nativeFunctions.filter(given => !inJavaScript.includes(given)),
    injectedNative: isJavaScript(injected) ? '' : injected,
    graphical: kernel.graphical,
    paintsCanvas: kernel.paintsCanvas,
    returnType: text('returnType', kernel.returnType),
    argumentTypes: kernel.argumentNames.map((_, index) => argumentTypes[index] || declared(index)),
    constantTypes: Object.fromEntries([
      ...declaredConstants.map(([name, type]) => [name, text('a type', type)]),
      ...Object.entries(constantTypes).filter(([, type]) => type),
    ]),
    loopMaxIterations: mostIterationsOf(kernel.loopMaxIterations),
    randomSeed: seedOf(kernel.randomSeed),
    tactic: choice('tactic', kernel.tactic ?? 'balanced', TACTICS),
    precision: choice('precision', kernel.precision ?? null, PRECISIONS),
    optimizeFloatMemory: kernel.optimizeFloatMemory,
    dynamicOutput: kernel.dynamicOutput,
    dynamicArguments: kernel.dynamicArguments,
  };
}

module.exports = { PRECISIONS, describe };
