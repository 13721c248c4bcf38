// Makes a failing draft small.
'use strict';

const { range } = require('./dice.js');
const { partsOf, replaced, kinOf, simplestFor, plain } = require('./notation.js');

/** The first `size` elements of a tensor along one axis. */
function cut({ shape, data, ...rest }, axis, size) {
  const inner = shape.slice(axis + 1).reduce((a, b) => a * b, 1);
  return { ...rest, shape: shape.with(axis, size), data: data.filter((_, at) => Math.floor(at / inner) % shape[axis] < size) };
}

const smallerSizes = size => [...new Set([1, size >> 1, Math.floor(size * 0.8)])].filter(less => less > 0 && less < size);

/** Each step gives the drafts that are simpler in one place. */
function steps(draft) {
  const withSettings = (from, changes) => ({ ...from, settings: { ...from.settings, ...changes } });
  const optional = ['dynamicOutput', 'dynamicArguments', 'optimizeFloatMemory', 'loopMaxIterations'];
  const inPart = number => now => {
    const part = partsOf(now.tree)[number];
    if (!part) return [];
    const shorter = [...simplestFor(part), ...kinOf(part)].filter(other => plain(other).length < plain(part).length);
    return shorter.map(other => ({ ...now, tree: replaced(now.tree, part, other) }));
  };
  const inAxis = (name, axis) => now => (plain(now.tree).includes(name) ? smallerSizes(now.inputs[name].shape[axis]) : [])
    .map(size => ({ ...now, inputs: { ...now.inputs, [name]: cut(now.inputs[name], axis, size) } }));
  return [
    now => (now.style > 0 ? [{ ...now, style: 0 }] : []),
    ...optional.map(name => now => (now.settings[name] ? [withSettings(now, { [name]: undefined })] : [])),
    ...range(partsOf(draft.tree).length - 1, number => inPart(number + 1)),
    ...draft.settings.output.map((_, axis) => now =>
      smallerSizes(now.settings.output[axis]).map(size => withSettings(now, { output: now.settings.output.with(axis, size) }))),
    ...Object.entries(draft.inputs).flatMap(([name, { shape = [], image }]) =>
      range(shape.length - (image ? 1 : 0), axis => inAxis(name, axis))),
  ];
}

/** Takes every step after which the draft still `fails`, until there is none. */
async function shrink(draft, fails) {
  const firstFailing = async candidates => {
    for (const candidate of candidates) if (await fails(candidate)) return candidate;
    return undefined;
  };
  for (let before; draft !== before;) {
    before = draft;
    for (const step of steps(before)) {
      for (let simpler; (simpler = await firstFailing(step(draft)));) draft = simpler;
    }
  }
  return draft;
}

module.exports = { shrink };
