// Programs on whole numbers of every size up to 2^53: quotients that come out whole, powers, rounded roots and logarithms,
// counters and indices. No type is declared, so the result's own type is tested too.
'use strict';

const { Dice, range } = require('./dice.js');
const { storageSettings, tensor } = require('./inputs.js');
const { part, checked, parse } = require('./notation.js');

const CELLS = 5;
const SIZES = { u8: 8, i16: 15, i32: 31, u32: 32, i64: 52, u64: 52 };
const CONSTANTS = [1, 2, 2, 3, 7, 10, 10, 255, 1000, 4097, 65537, 1000003, 16777217, 2147483647, 4294967296, 1e11 + 3];
const ROUNDINGS = ['floor', 'floor', 'ceil', 'trunc', 'round'];

class Wholes extends Dice {
  constructor(seed) {
    super(seed);
    this.names = ['a', 'b', 'm', 'n', 'x'];
  }

  /** Of up to this many bits, and often beside a square or a power of 2 or 10. */
  number(bits, signed) {
    const most = 2 ** this.between(1, bits);
    const base = this.pick([2, 10]);
    const near = this.pick([Math.floor(this.random() * most), Math.floor(this.random() * Math.sqrt(most)) ** 2, most,
      base ** Math.floor(Math.log(most) / Math.log(base))]);
    const size = Math.min(Math.max(near + this.pick([0, 0, 1, -1]), 0), 2 ** bits - 1);
    return signed && this.chance(0.25) ? 0 - size : size;
  }

  leaf() { return part('w', `${this.chance(0.7) ? this.pick(this.names) : this.pick(CONSTANTS)}`); }
  rounded(text) { return `Math.${this.pick(ROUNDINGS)}(${text})`; }

  condition(depth) {
    const inner = () => this.value(depth - 1);
    return part('c', this.any(() => `${inner()} ${this.pick(['<', '<=', '===', '!==', '>'])} ${inner()}`,
      () => `${inner()} % ${this.pick([2, 3, 10])} === 0`, () => `Number.isInteger(${inner()} / ${this.leaf()})`,
      () => `‹Loose›Math.sqrt(Math.abs(${inner()})) % 1 === 0`));
  }

  value(depth) {
    if (depth <= 0 || this.chance(0.1)) return this.leaf();
    const inner = () => this.value(depth - 1);
    const whole = text => `(${checked('whole', text)})`;
    const [p, q] = [this.leaf(), this.leaf()];
    const text = this.any(...[...'++--**%'].map(symbol => () => `${inner()} ${symbol} ${inner()}`),
      () => this.pick([`${whole(`${inner()} * ${q}`)} / ${q}`, `${whole(`${p} - ${p} % ${q}`)} / ${q}`,
        `${whole(`${p} * ${whole(`${p} + 1`)}`)} / 2`, `${whole(`${whole(`${inner()} * 6`)} / 3`)} * ${q}`, `${p} / ${p} * ${q}`]),
      () => `${inner()} / ${this.leaf()}`,
      () => this.rounded(`${inner()} / ${inner()}`),
      () => this.rounded(`‹Loose›Math.${this.pick(['sqrt', 'sqrt', 'log2', 'log10'])}(Math.abs(${inner()}) % 2 ** 44)`),
      () => this.rounded('fractions⟦x⟧'),
      () => `‹Loose›Math.pow(${this.pick(['2', '3', '10', '-2', `${inner()} % 12`])}, Math.abs(${inner()} % ${this.pick([5, 16, 34])}))`,
      () => `Math.${this.pick(['min', 'max'])}(${inner()}, ${inner()})`,
      () => this.pick([`-${inner()}`, `Math.abs(${inner()})`]),
      () => `${inner()} ${this.pick(['&', '^', '|', '>>>'])} ${this.leaf()}`,
      () => `${this.condition(depth - 1)} ? ${inner()} : ${inner()}`,
      () => `table⟦${this.pick([inner(), whole(`${inner()} - ${p}`), `${whole(`x + 4294967296 * (${p} % 2)`)}`])}⟧`);
    return part('w', whole(text));
  }

  /** Statements that leave a number in `name`. */
  loop(name) {
    const set = (target, text) => `${target} = ${checked('whole', text)};`;
    const [start, iterations] = [this.value(1), this.pick(['x + 3', '12', 'Math.abs(n % 9)', '(a & 7)'])];
    const each = body => `for (let i = 0; i < ${iterations}; i++) { ${body} }`;
    const until = (test, body) => `while (${test}) { ‹iterate(#); ›${body} }`;
    const inLoop = () => {
      this.names.push('i', name);
      const value = this.value(2);
      this.names.length -= 2;
      return value;
    };
    const body = this.any(() => each(set(name, `${name} + ${inLoop()}`)), () => each(set(name, inLoop())),
      () => each(set(name, `${checked('whole', `${name} * (i + 7)`)} / (i + 1)`)),
      () => until(`${name} % ${this.pick([16, 100])} !== 0`, set(name, `${name} ${this.pick('+-')} 1`)),
      () => `let rest = Math.abs(${name}); ${name} = 0; ${until('rest > 0',
        `const digit = rest % 10; ${set(name, `${name} * 3 + digit`)} ${set('rest', '(rest - digit) / 10')}`)}`,
      () => until(`${name} !== 0 && ${name} % 2 === 0`, `${name} /= 2;`),
      () => each(set(name, `${name} % 2 === 0 ? ${name} / 2 : ${checked('whole', `3 * ${name}`)} + 1`)));
    return `let ${name} = ${start}; ${part('s', `{ ${body} }`)}`;
  }

  draft() {
    const integers = () => {
      const dtype = this.pick(['i32', 'i32', ...Object.keys(SIZES)]);
      return tensor(dtype, [CELLS], () => this.number(SIZES[dtype], dtype[0] === 'i'));
    };
    const inputs = {
      first: integers(),
      second: integers(),
      table: tensor('i32', [CELLS], place => 16777217 + place),
      fractions: tensor('f32', [CELLS], () => this.number(22, true) + 0.5),
      m: this.number(this.pick([14, 31, 52]), true),
      n: this.number(this.pick([14, 24]), false),
    };
    const loops = range(this.pick([0, 0, 1, 1, 2]), place => {
      const text = this.loop(`v${place}`);
      this.names.push(`v${place}`, `v${place}`);
      return text;
    });
    const results = range(this.pick([1, 1, 2]), () => this.value(this.between(loops.length > 0 ? 0 : 1, 3)));
    const body = `const { x } = this.thread, a = first⟦x⟧, b = second⟦x⟧;\n${loops.join('\n')}\nreturn [${results.join(', ')}];`;
    return { tree: parse(body), settings: { output: [CELLS], ...storageSettings(this) }, inputs, style: 0, numbers: 'exact' };
  }
}

const draftWholes = seed => new Wholes(seed).draft();

module.exports = { draftWholes };
