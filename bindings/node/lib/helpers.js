// The functions that a kernel may call, from the many forms in which gpu.js takes them.
'use strict';

const { splitFunction } = require('./source');
const { utils } = require('./utils');

/** A list may also be an object, whose keys name its items. */
function itemsOf(list, setting) {
  if (typeof list !== 'object' || list === null) throw new TypeError(`${setting} must be an array`);
  return Object.entries(list).map(([name, item]) => [item, Array.isArray(list) ? {} : { name }]);
}

/** Types may be given by name. If the names fit no parameters they go by position, since a minifier renames those. */
function typesByPosition(types, parameters) {
  if (Array.isArray(types)) return types.slice(0, parameters.length);
  const unknown = Object.keys(types).find(name => !parameters.includes(name));
  if (unknown === undefined) return parameters.map(name => types[name]);
  if (Object.keys(types).length !== parameters.length) throw new Error(`unable to find argument ${unknown}`);
  return Object.values(types);
}

const isCode = value => typeof value === 'function' || typeof value === 'string';

function helperFrom(given, settings) {
  if (!isCode(given) && given?.source) return helperFrom(given.source, { ...settings, ...given, ...given.settings });
  if (!isCode(given)) throw new TypeError('function not properly defined');
  const source = String(given);
  const name = settings.name || utils.getFunctionNameFromString(source) || given.name || null;
  const argumentTypes = settings.argumentTypes
    ? typesByPosition(settings.argumentTypes, splitFunction(source)?.names ?? [])
    : [];
  return { name, source, argumentTypes, returnType: settings.returnType ?? null };
}

/** Gives each as `{ name, source, argumentTypes, returnType }`. */
const helpersFrom = list => itemsOf(list, 'functions').map(([given, settings]) => helperFrom(given, settings));

/** Gives each as `{ name, source }`. The library reads their types from the GLSL. */
function nativeFunctionsFrom(list) {
  return itemsOf(list, 'nativeFunctions').map(([given, settings]) => {
    const { name, source } = { ...settings, ...(isCode(given) ? { source: given } : given) };
    if (typeof name !== 'string' || !isCode(source)) throw new TypeError('a native function needs a name and a source');
    return { name, source: String(source) };
  });
}

module.exports = { helpersFrom, nativeFunctionsFrom, typesByPosition };
