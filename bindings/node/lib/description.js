// Checks a kernel's settings, and describes them in the form that native/kernels.cpp reads.
'use strict';

const { codeOf, isIdentifier, splitFunction } = require('./source');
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

/** Types that are given by name go by position if no name fits, since a minifier renames parameters. */
function typesByPosition(types, parameters) {
  let list = types ?? [];
  if (!Array.isArray(list)) {
    const unknown = Object.keys(types).filter(name => !parameters.includes(name));
    const renamed = unknown.length > 0 && Object.keys(types).length === parameters.length;
    if (unknown.length > 0 && !renamed) throw new Error(`unable to find argument ${unknown[0]}`);
    list = renamed ? Object.values(types) : parameters.map(name => types[name]);
  }
  return Array.from(list.slice(0, parameters.length), type => text('a type', type));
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
    argumentTypes: typesByPosition(argumentTypes, splitFunction(source)?.names ?? []),
    returnType: text('returnType', returnType),
  };
}

/** In gpu.js's `cpu` mode, native functions and injected text are JavaScript. */
const isJavaScript = source => /^\s*function\b/.test(codeOf(source));

/** A helper that sees the injected functions. */
function helperForNative({ name, source }, injected) {
  if (!isJavaScript(injected)) return { name, source };
  const { parameters, body } = splitFunction(source);
  return { name, source: `function (${parameters}) {\n${injected}\n${body}\n}` };
}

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
  const foreign = kernel.plugins?.find(plugin => plugin?.functionMatch !== 'Math.random()');
  if (foreign) throw new Error(`the plugin ${foreign.name} edits gpu.js's shaders, which polykern does not use`);
  const declared = typesByPosition(kernel.argumentTypes, kernel.argumentNames);
  const injected = text('injectedNative', kernel.injectedNative);
  const inJavaScript = kernel.nativeFunctions.filter(({ source }) => isJavaScript(source));
  const declaredConstants = Object.entries(kernel.constantTypes ?? {}).filter(([name]) => name in constantTypes);
  return {
    name: kernel.label,
    source: kernel.source,
    functions: [...kernel.functions, ...inJavaScript.map(given => helperForNative(given, injected))].map(describeHelper),
    map: (kernel.subKernels ?? []).map(({ name, source }) => named(name, String(source))),
    nativeFunctions: kernel.nativeFunctions.filter(given => !inJavaScript.includes(given)),
    injectedNative: isJavaScript(injected) ? '' : injected,
    graphical: kernel.graphical,
    paintsCanvas: kernel.paintsCanvas,
    returnType: text('returnType', kernel.returnType),
    argumentTypes: kernel.argumentNames.map((_, index) => argumentTypes[index] || declared[index] || ''),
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
