// Short formulas whose few operands recur, so that an optimiser finds something to factor, cancel or regroup. The cells
// take every combination of the numbers for which such algebra is wrong.
'use strict';

const { Dice, range } = require('./dice.js');
const { NOT_FINITE, storageSettings } = require('./inputs.js');
const { part, checked, echo, parse } = require('./notation.js');

const OPERANDS = [0, -0, 1, -1, 4, ...NOT_FINITE];
const CONSTANTS = ['0', '0', '(-0)', '1', '(-1)', '(-1)', '2', '(-2)', '0.5', 'Infinity'];
/** The bits of 0, -0, 1, -1 and infinity, which a compiler without types may take for those. */
const FLOAT_BITS = ['0', '0', '0x80000000', '0x3f800000', '0xbf800000', '0x7f800000'];

class Formulas extends Dice {
  constructor(seed) {
    super(seed);
    this.names = ['a', 'b', 'c'].slice(0, this.between(1, 3));
    this.earlier = [];
  }

  constant() { return part('r', this.pick(CONSTANTS)); }
  leaf() { return this.chance(0.7) ? part('r', this.pick(this.names)) : this.constant(); }

  condition(depth) {
    const test = `${this.value(depth)} ${this.pick(['<', '<=', '>', '>=', '===', '!=='])} ${this.value(depth)}`;
    return part('c', this.chance(0.25) ? `!(${test})` : test);
  }

  value(depth) {
    if (depth <= 0 || this.chance(0.15)) return this.leaf();
    if (this.earlier.length > 0 && this.chance(0.2)) {
      return echo(this, this.pick(this.earlier), name => this.pick([`(-${name})`, `(${name} * -1)`, `(0 - ${name})`, `Math.abs(${name})`]));
    }
    const inner = () => this.value(depth - 1);
    const joined = symbol => () => `${inner()} ${symbol} ${inner()}`;
    const text = this.any(...[...'+++--***/'].map(joined), () => `-${inner()}`,
      () => `${this.pick(['', '', '-'])}Math.abs(${inner()})`,
      () => `Math.${this.pick(['abs', 'sqrt', 'floor', 'ceil', 'round', 'trunc', 'sign'])}(${inner()})`,
      () => `Math.${this.pick(['min', 'max'])}(${inner()}, ${inner()})`,
      () => `${this.condition(depth - 2)} ? ${inner()} : ${inner()}`,
      () => `${this.condition(depth - 2)} ? ${this.constant()} : ${this.constant()}`,
      () => `(${this.condition(depth - 2)} ? ${this.pick(FLOAT_BITS)} : ${this.pick(FLOAT_BITS)}) >>> 23`,
      () => `${this.pick(['+', '-'])}(${this.condition(depth - 2)})`,
      () => `${inner()} ${this.pick(['| 0', '>> 31', '& 1'])}`);
    this.earlier.push(part('r', checked('exact', `(${text})`)));
    return this.earlier.at(-1);
  }

  /** The two zeros pass for equal, and their inverses do not. */
  result() {
    if (this.chance(0.25)) return part('r', `(${this.condition(this.between(1, 2))} ? ${this.leaf()} : ${this.leaf()})`);
    const value = this.value(this.between(2, 3));
    return this.chance(0.3) ? part('r', checked('exact', `(1 / ${value})`)) : value;
  }

  draft() {
    const settings = { output: this.names.map(() => OPERANDS.length), ...storageSettings(this) };
    if (this.chance(0.2)) settings.tactic = 'precision';
    const inputs = { operands: { dtype: 'f32', shape: [OPERANDS.length], data: OPERANDS } };
    const reads = this.names.map((name, axis) => `${name} = operands⟦this.thread.${'xyz'[axis]}⟧`);
    const body = `const ${reads.join(', ')};\nreturn [${range(this.between(1, 4), () => this.result()).join(', ')}];`;
    return { tree: parse(body), settings, inputs, style: 0 };
  }
}

const draftFormulas = seed => new Formulas(seed).draft();

module.exports = { draftFormulas };
