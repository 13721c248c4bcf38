// Short formulas and loops on 32-bit integers, in which terms cancel or a counter stands in for a constant. An optimiser finds
// negations, inversions and absolute values in them that nobody wrote, and ends of loops that share a term.
'use strict';

const { Dice, range } = require('./dice.js');
const { storageSettings } = require('./inputs.js');
const { part, echo, parse, plain } = require('./notation.js');

const OPERANDS = [0, 1, -1, 2, 5, -6, 2147483647, -2147483648];
const CONSTANTS = ['0', '1', '1', '(-1)', '(-1)', '2', '(-2)', '3', '5', '(-6)', '255'];

class Integers extends Dice {
  constructor(seed) {
    super(seed);
    this.names = ['a', 'b'].slice(0, this.between(1, 2));
    this.scope = [...this.names, ...(this.chance(0.3) ? ['x'] : [])];
    this.counters = [];
    this.earlier = [];
  }

  constant() { return this.pick(this.counters.length > 0 && this.chance(0.6) ? this.counters : CONSTANTS); }
  leaf() { return part('w', this.chance(0.7) ? this.pick(this.scope) : this.constant()); }

  /** Some form of `-value` or `~value`. */
  opposite(value, other = this.chance(0.6) ? this.constant() : this.leaf()) {
    return this.pick([`-${value}`, `~${value}`, `${other} - ${value} - ${other}`, `${other} - (${other} + ${value})`,
      `${value} * -2 + ${value}`, `${value} - ${value} * 2`, `~${value} + 1`, `-1 - ${value}`, `${value} ^ ${other} ^ ~${other}`,
      `${this.constant()} - ${value}`, `${this.constant()} ^ ${value}`, `${this.constant()} * ${value}`,
      `${value} * (x & 1 ? -1 : 1)`, `${value} / -1 | 0`, `Math.abs(${value} | -8)`, `x & 1 ? -1 : 0`, `${value} << 31 >> 31`]);
  }

  condition(depth) {
    if (this.chance(0.3)) return part('c', `(${this.value(depth)} & ${this.constant()}) ${this.pick(['===', '!=='])} 0`);
    if (this.chance(0.25)) return part('c', `${this.pick(this.scope)} === ${this.constant()}`);
    const sign = this.chance(0.15) ? ' >>> 0' : '';
    return part('c', `${this.value(depth)}${sign} ${this.pick(['<', '<=', '>', '===', '!=='])} ${this.value(depth)}${sign}`);
  }

  value(depth) {
    if (depth <= 0 || this.chance(0.15)) return this.leaf();
    if (this.earlier.length > 0 && this.chance(0.1)) return echo(this, this.pick(this.earlier), name => `((${this.opposite(name)}) | 0)`);
    const inner = () => this.value(depth - 1);
    const opposite = () => this.opposite(inner());
    const extreme = () => {
      const sign = this.chance(0.15) ? ' >>> 0' : '';
      const values = range(this.pick([2, 2, 3]), () => `${inner()}${sign}`);
      const name = this.pick(['Math.min', 'Math.max', 'Math.min', 'Math.max', 'lesser', 'greater']);
      return values.reduce((first, next) => `${name}(${first}, ${next})`);
    };
    const text = this.any(...[...'++-^&|'].map(symbol => () => `${inner()} ${symbol} ${inner()}`),
      opposite, opposite, opposite, opposite, opposite, extreme, extreme, extreme,
      () => this.pick([`${inner()} % ${this.leaf()}`, `Math.${this.pick(['floor', 'trunc'])}(${inner()} / ${this.leaf()})`]),
      () => `Math.imul(${inner()}, ${inner()})`, () => `Math.${this.pick(['abs', 'abs', 'sign', 'clz32'])}(${inner()})`,
      () => `${inner()} ${this.pick(['<<', '>>', '>>>'])} ${this.pick([1, 8, 16, 24, 31, this.leaf()])}`,
      () => `${this.condition(depth - 1)} ? ${inner()} : ${inner()}`, () => `+(${this.condition(depth - 1)})`);
    const value = part('w', `((${text}) | 0)`);
    if (!/\bi\b/.test(plain(parse(value)))) this.earlier.push(value);
    return value;
  }

  /** Within 30 of zero. */
  end() {
    const term = () => this.pick(['small', 'small', 'small', '(x & 3)']);
    return this.any(() => `${this.between(-9, 9)}`, term, () => `${term()} + ${this.between(-2, 2)}`,
      () => `(${this.between(-2, 2)} - ${term()})`, () => `(${this.opposite(term(), this.pick(['1', '2', 'x']))})`);
  }

  loop() {
    const [first, last] = this.chance(0.4) ? [this.between(-3, 0), this.pick([1, 2, 5, 12, 20])] : [this.end(), this.end()];
    const rising = typeof first === 'number' || this.chance(0.5);
    const test = `i ${rising ? '<' : '>'}${this.pick(['', '='])} last`;
    const step = `i ${rising ? '+' : '-'}= ${this.pick([1, 1, 1, 2, 3])}`;
    this.counters = ['i'];
    const guard = this.chance(0.4) ? `if (${this.condition(2)}) ` : '';
    const body = `‹iterate(#); ›${guard}trace = trace * 3 + ${this.value(this.between(0, 2))} | 0;`;
    this.counters = [];
    const loop = this.pick([`for (let i = ${first}; ${test}; ${step}) { ${body} }`, `for (let i = ${first}; ${test}; ${step}) { ${body} }`,
      `let i = ${first}; do { ${body} ${step}; } while (${test});`,
      `let i = ${first}; while (true) { ${body} if (!(${test})) break; ${step}; }`]);
    return part('s', `${this.chance(0.15) ? 'if (x === 1) ' : ''}{ const last = ${last}; ${loop} }`);
  }

  draft() {
    const settings = { output: this.names.map(() => OPERANDS.length), returnType: 'i32', ...storageSettings(this) };
    const inputs = { operands: { dtype: 'i32', shape: [OPERANDS.length], data: OPERANDS } };
    const reads = this.names.map((name, axis) => `${name} = operands⟦this.thread.${'xy'[axis]}⟧`);
    const loops = range(this.pick([0, 1, 1, 2]), () => this.loop());
    const results = range(this.between(loops.length > 0 ? 0 : 2, 3), () => this.value(this.between(2, 3)));
    const body = `const { x } = this.thread, ${reads.join(', ')}, small = a & 7;
const lesser = (p, q) => (p < q ? p : q), greater = (p, q) => (p < q ? q : p);
let trace = 0;
${loops.join('\n')}
return [${['trace', ...results].join(', ')}];`;
    return { tree: parse(body), settings, inputs, style: 0 };
  }
}

const draftIntegers = seed => new Integers(seed).draft();

module.exports = { draftIntegers };
