// From a seed to a draft, and from a draft to a conformance case.
'use strict';

const { draftContraction } = require('./contractions.js');
const { limitsMet, needs } = require('./declines.js');
const { Dice } = require('./dice.js');
const { draftFlow } = require('./flows.js');
const { draftFormulas } = require('./formulas.js');
const { draftIntegers } = require('./integers.js');
const { partsOf, replaced, kinOf, simplestFor, plain } = require('./notation.js');
const { draftShape } = require('./shapes.js');
const { draftChanges, draftProgram } = require('./statements.js');
const { Unpromised, WRITABLE, evaluate } = require('./twin.js');
const { draftWholes } = require('./wholes.js');

const MOST_REPAIRS = 30;
const USUAL = { programs: draftProgram, shapes: draftShape, flows: draftFlow, formulas: draftFormulas, integers: draftIntegers,
  wholes: draftWholes };
const USUAL_MIX = ['programs', 'programs', ...Object.keys(USUAL)];
// A contraction takes the interpreter as long as dozens of the others.
const FAMILIES = { ...USUAL, changes: draftChanges, contractions: draftContraction };

/** The ways to write a kernel down. */
const STYLES = [
  (parameters, body) => `function (${parameters}) {\n${body}\n}`,
  (parameters, body) => `(${parameters}) => {\n${body}\n}`,
  (parameters, body) => `kernel(${parameters}) {\n"use strict";\n${body}\n}`,
  (parameters, body) => `\ufefffunction named(${parameters}) {\n${body}\n}`.replaceAll('\n', '\r\n'),
  (parameters, body) => `function (${parameters}) {\n${body.replace(/(?<=[\w\]]);(?=\n(let|const|if|return|for)\b)/g, '')}\n}`,
];

/** The case holds only the inputs that the text names. Its `limits` are from declines.js. Throws `Unpromised`. */
function toCase(draft) {
  let largest = 0;
  const expect = evaluate(draft, value => { if (Number.isFinite(value)) largest = Math.max(largest, Math.abs(value)); });
  const text = plain(draft.tree);
  const [body, ...helpers] = text.replace(/\n\s*\n/g, '\n').split('§');
  const named = (where, pattern) => Object.entries(draft.inputs).filter(([name]) => new RegExp(pattern(name)).test(where));
  const parameters = named(body, name => `(?<![.\\w]|{ (?=\\w+:))${name}\\b`);
  const constants = named(text, name => `constants\\.${name}\\b|{ ${name}:`);
  const settings = { ...draft.settings };
  if (constants.length > 0) settings.constants = Object.fromEntries(constants);
  if (text.includes('Math.random')) settings.randomSeed = draft.seed;
  const writable = WRITABLE.filter(name => body.includes(name));
  if (writable.length > 0) settings.writable = writable;
  const [mapped, functions] = [true, false].map(wanted => helpers.filter(one => one.startsWith('function mapped') === wanted));
  return {
    name: `Random kernel ${draft.seed} gives what ${draft.numbers === 'rounded' ? 'the interpreter' : 'JavaScript'} gives.`,
    source: (STYLES[draft.style] ?? STYLES[0])(parameters.map(([name]) => name).join(', '), body.trim()),
    functions: functions.length > 0 ? functions : undefined,
    map: mapped.length > 0 ? { mapped: mapped[0] } : undefined,
    settings,
    args: parameters.map(([, value]) => value),
    expect,
    tolerance: draft.tolerance,
    limits: limitsMet({ ...draft, text, writable, largest }),
  };
}

/**
 * A draft, and its case. Each part at which the language promises no one answer has given way to a simpler one.
 * Gives nothing for the few seeds where that does not help. Without a `family`, the seed picks one.
 */
function generate(seed, family) {
  const dice = new Dice(-seed);
  const numbers = dice.chance(0.1) ? 'double' : dice.pick(['exact', 'exact', 'rounded']);
  let draft = { seed, ...FAMILIES[family || dice.pick(USUAL_MIX)](seed, numbers) };
  for (let repairs = 0; repairs < MOST_REPAIRS; repairs++) {
    try {
      return { draft, test: toCase(draft) };
    } catch (error) {
      if (!(error instanceof Unpromised)) throw new Error(`seed ${seed}: ${plain(draft.tree)}`, { cause: error });
      if (error.part === 0) break;
      const part = partsOf(draft.tree)[error.part];
      if (part.kind === 's' && /^(let|const) /.test(plain(part))) break; // Later parts may use what it declares.
      const simpler = (part.kind !== 's' && dice.pick(kinOf(part))) || simplestFor(part).at(-1);
      draft = { ...draft, tree: replaced(draft.tree, part, simpler) };
    }
  }
  return undefined;
}

/** One line of a case file. */
function toJson({ limits, ...test }) {
  const spell = (_, value) => {
    if (Object.is(value, -0)) return '-0.0';
    return typeof value === 'number' && !Number.isFinite(value) ? `${value}` : value;
  };
  return JSON.stringify({ ...test, needs: needs(limits) }, spell).replaceAll('"-0.0"', '-0.0');
}

module.exports = { FAMILIES, generate, toCase, toJson };
