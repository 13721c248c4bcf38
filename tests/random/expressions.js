// Random expressions, in the notation of notation.js. Numbers are of two sorts. A "whole" is built from integers alone,
// and may pass 32 bits. A "real" is any number that float32 holds.
'use strict';

const { Dice, range } = require('./dice.js');
const { part, checked, edgeRule } = require('./notation.js');

const WHOLES = [1, 2, 3, 5, 7, 8, 10, 31, 32, 100, 255, 256, 1000, 16807, 65535, 65536, 1664525, 16777215, 16777216,
  16777217, 2147483647, 2147483648, 4294967295, '0xff', '0b101', '1e3'];
const REALS = ['0', '1', '2', '3', '4', '0.5', '.25', '1.5', '2.5', '8', '(-1)', '(-0.5)', '(-0)', '(-3)', '(-2.5)'];
const ODDITIES = ['NaN', 'Infinity', '(-Infinity)', 'Number.NaN', 'Number.POSITIVE_INFINITY', '16777216', '2147483648'];
const ROUNDED = ['0.1', '(-3.3)', '1e10', 'Math.PI', 'Math.E', 'Math.LN2', 'Math.LN10', 'Math.LOG2E', 'Math.LOG10E',
  'Math.SQRT2', 'Math.SQRT1_2'];
const COMPARISONS = ['<', '<=', '>', '>=', '===', '!==', '==', '!='];
const BIT_OPERATORS = ['&', '|', '^', '<<', '>>', '>>>'];
const FUNCTIONS = ['sqrt', 'cbrt', 'exp', 'expm1', 'log', 'log1p', 'log2', 'log10', 'sin', 'cos', 'tan', 'asin', 'acos',
  'atan', 'sinh', 'cosh', 'tanh', 'asinh', 'acosh', 'atanh'];

/** No other cell touches it. */
const OWN_CELL = 'own[this.thread.z][this.thread.y][this.thread.x]';

const exact = text => checked('exact', `(${text})`);
const whole = text => checked('whole', `(${text})`);
const IS_INPUT = /^(this\.constants\.)?(line|plane|cube|block|bytes|shorts|ints|words)\b/;
/** An input, or a row of one, may get an edge rule. */
const read = (array, index) => `${array}${IS_INPUT.test(array) ? edgeRule(index.length) : ''}⟦${index}⟧`;

class Expressions extends Dice {
  /** `numbers` is a key of `CHECKS` in twin.js. */
  constructor(seed, numbers) {
    super(seed);
    this.numbers = numbers;
    // Any rounding is then welcome, as long as every backend must round alike.
    this.rounds = numbers === 'rounded';
    this.relaxed = !this.rounds && this.chance(0.8);
    this.scope = [];
    this.loops = 0;
    this.seesArguments = true;
    // A kernel that divides large numbers needs 64 bits, which not every backend has.
    this.dividesAnything = this.chance(0.4);
  }

  visible(sort, test = () => true) { return this.scope.filter(entry => entry.sort === sort && test(entry)); }

  /** A name of that sort, more often a recent one. */
  named(sort, otherwise, test) {
    const entries = this.visible(sort, test);
    if (entries.length === 0) return otherwise;
    return entries[Math.max(this.below(entries.length), this.below(entries.length))].name;
  }

  mutable(sort) { return this.named(sort, undefined, entry => entry.mutable); }
  /** One of those in inputs.js, as an argument or as a constant. */
  input(name) { return this.seesArguments && this.chance(0.9) ? name : `this.constants.${name}`; }
  x() { return this.named('x', 'this.thread.x'); }
  y() { return this.named('y', 'this.thread.y'); }
  /** A sum in a loop may be reordered, so it must be exact in any order. */
  sum(text) { return checked(this.relaxed && (this.loops > 0 || this.inHelper) ? 'summand' : 'exact', text); }

  small() {
    return this.any(() => `${this.below(5)}`, () => this.x(), () => this.x(), () => this.y(), () => this.input('n'),
      () => this.named('counter', this.x()), () => this.named('counter', `${this.below(3)}`),
      () => this.pick(['this.thread.z', 'this.output.x', 'this.output.y', `${this.row()}.length`]));
  }

  index(depth) {
    const shifted = () => `${this.small()} ${this.pick('+-')} ${this.small()}`;
    if (depth <= 0) return this.chance(0.7) ? this.small() : shifted();
    return this.any(() => this.x(), shifted, shifted, () => `${this.whole(depth - 1)} & 7`, () => this.real(depth - 1),
      () => this.whole(depth - 1), () => `${this.small()} * ${this.between(2, 4)} + ${this.below(3)}`,
      () => `Math.min(Math.max(${shifted()}, 0), this.output.x - 1)`,
      () => `(${shifted()} + this.output.x) % this.output.x`, () => `${this.small()} / 2`);
  }

  /** Reals that can be read: a row of an input, or a variable that holds one. */
  row(depth = 0) {
    const along = () => (this.chance(0.6) ? this.y() : this.index(depth));
    return this.any(() => this.input('line'), () => `${this.input('plane')}⟦${along()}⟧`,
      () => this.named('row', this.input('line')),
      depth > 0 && (() => `${this.input('cube')}⟦${this.index(0)}⟧⟦${along()}⟧`),
      depth > 1 && (() => `${this.input('block')}${range(4, () => `⟦${this.index(0)} & 1⟧`).join('')}`),
      depth > 1 && (() => `(${this.condition(0)} ? ${this.row()} : ${this.chance(0.5) ? this.row() : this.array(0)})`));
  }

  literal() { return `[${range(4, () => this.real(0)).join(', ')}]`; }

  /** A local array of four reals. */
  array(depth) {
    const known = () => this.named('array') ?? this.literal();
    if (depth <= 0) return part('a', known());
    const matrix = this.named('matrix');
    return part('a', this.any(known, () => this.literal(), () => `new Array(4).fill(${this.real(0)})`,
      () => 'new Array(4)‹.fill(0)›', () => `[...${known()}]`,
      () => `(${this.condition(0)} ? ${this.array(depth - 1)} : ${this.array(0)})`,
      matrix && (() => `${matrix}[${this.small()} & 1]`), () => this.call('array', depth) ?? this.literal()));
  }

  /** A call of a helper that returns this sort, if there is one. */
  call(sort, depth) {
    const helper = this.pick(this.visible('helper', entry => entry.returns === sort));
    if (!helper) return undefined;
    const given = helper.parameters.slice(0, this.between(helper.required, helper.parameters.length));
    const callee = helper.apart && this.chance(0.3) ? `(0, _module.${helper.name})` : helper.name;
    // A read out of range would get the default value, and the twin reads a plain 0.
    const sign = (wanted, place) => (place >= helper.required && ['real', 'whole'].includes(wanted) ? '+' : '');
    return `${callee}(${given.map((wanted, place) => `${sign(wanted, place)}(${this[wanted](Math.min(depth - 1, 1))})`).join(', ')})`;
  }

  /** What a helper may take as an argument, and call. */
  callback() { return this.pick(['Math.abs', 'Math.floor', '(v => -v)', 'function (v) { return v > 1 ? 2 : v; }']); }

  wholeLeaf() {
    const typed = this.named('typed');
    return this.any(() => `${this.pick(WHOLES)}`, () => `(-${this.pick(WHOLES)})`, () => this.small(), () => this.small(),
      () => this.named('whole') ?? this.input('k'), () => this.named('whole') ?? this.input('k'),
      () => (this.chance(0.15) ? this.pick(['Infinity', '(-Infinity)']) : this.named('whole', '0')),
      () => read(this.input(this.pick(['bytes', 'shorts', 'ints', 'ints', 'words'])), this.index(0)),
      typed && (() => `${typed}⟦${this.index(0)}⟧`));
  }

  /** Operators without parentheses, for their precedence. */
  chain() {
    const link = () => `${this.pick([...BIT_OPERATORS, '+', '-', '* 3 +', '<', '==', '&&', '||'])} ${this.small()}`;
    return `(+(${this.small()} ${range(this.between(2, 4), link).join(' ')}))`;
  }

  division(operand) {
    const narrowed = () => (this.dividesAnything ? operand() : `(${operand()} ${this.pick(['|', '|', '>>>'])} 0)`);
    const [dividend, divisor] = [narrowed(), this.chance(0.6) ? this.pick(WHOLES) : narrowed()];
    return this.any(() => whole(`${dividend} % ${divisor}`), () => whole(`${dividend} % ${divisor}`),
      () => `Math.${this.pick(['floor', 'floor', 'ceil', 'trunc'])}(${dividend} / ${divisor})`,
      () => `(${dividend} / ${divisor} | 0)`);
  }

  whole(depth) {
    if (depth <= 0) return part('w', this.wholeLeaf());
    const operand = () => this.whole(depth - 1 - this.below(2));
    const mixed = () => `(${this.condition(0)} ? ${operand()} : ${this.real(0)})`;
    const [first, second] = [this.named('whole', this.x()), this.named('whole', 'this.output.x')];
    return part('w', this.any(
      () => whole(`${operand()} ${this.pick('+-')} ${operand()}`),
      () => whole(`${operand()} ${this.pick('+-*')} ${operand()}`),
      () => `(${operand()} ${this.pick(BIT_OPERATORS)} ${operand()})`,
      () => `(${this.pick(['~', '-'])} ${operand()})`,
      () => this.division(operand), () => this.division(operand),
      () => `Math.${this.pick(['min', 'max', 'imul'])}(${operand()}, ${operand()})`,
      () => `Math.${this.pick(['abs', 'abs', 'sign', 'clz32', 'floor', 'round'])}(${operand()})`,
      () => `(${this.condition(depth - 1)} ? ${operand()} : ${operand()})`,
      () => `(${this.chance(0.8) ? this.real(depth - 1) : mixed()} ${this.pick(['|', '|', '>>>'])} 0)`,
      () => this.call('whole', depth) ?? `(+${this.comparison(depth - 1)})`,
      () => this.any(() => this.chain(), () => `(${operand()} ${this.pick(['&&', '||'])} ${operand()})`,
        () => whole(`${first} + (${whole(`${second} - ${first}`)} >> 1)`), () => this.sideEffect('whole', depth),
        !this.rounds && (() => `(${this.pick(['2', '3', '(-2)'])} ** (${operand()} & 15))`))));
  }

  realLeaf() {
    const literal = () => this.pick(this.chance(0.12) ? ODDITIES : REALS);
    return this.any(literal, () => this.small(), () => this.named('real') ?? this.input('t'),
      () => this.named('real') ?? this.input('t'), () => `${this.row()}⟦${this.x()}⟧`,
      () => `${this.named('array') ?? this.row()}⟦${this.index(0)}⟧`,
      this.writes && this.seesArguments && (() => OWN_CELL),
      this.numbers !== 'exact' && (() => (this.rounds && this.chance(0.4) ? 'Math.random()' : this.pick(ROUNDED))));
  }

  image() { return this.chance(0.8) ? this.input('picture') : `${this.input('film')}⟦${this.index(0)}⟧`; }

  channel() {
    const pixel = this.named('pixel') ?? `${this.image()}⟦${this.y()}⟧⟦${this.index(0)}⟧`;
    return `Math.round(${pixel}${this.chance(0.5) ? `.${this.pick('rgba')}` : `⟦${this.index(0)}⟧`} * 255)`;
  }

  /** A call of a function that is exact only here and there. */
  approximate(operand) {
    const binary = () => `Math.${this.pick(['pow', 'atan2', 'hypot'])}(${operand()}, ${operand()})`;
    return this.chance(0.2) ? binary() : `Math.${this.pick(FUNCTIONS)}(${operand()})`;
  }

  /** What backends agree on only where the result is exact. */
  delicate(operand) {
    const short = text => checked('short', `(${text})`);
    const first = () => checked('short', operand());
    return this.any(() => short(`${first()} / ${first()}`), () => short(`1 / ${first()}`),
      () => short(`${first()} ** ${this.pick(['0', '2', '2', '3', '-1', this.small()])}`),
      () => short(`${this.whole(0)} / ${this.small()}`),
      // The 1 keeps a root out from under a quotient, where the two may become one step.
      () => short(`${short(this.approximate(first))} + 1`));
  }

  real(depth) {
    if (depth <= 0) return part('r', this.realLeaf());
    const operand = () => this.real(depth - 1 - this.below(2));
    const converted = () => (this.chance(0.1) ? this.anything(depth - 1) : operand());
    const [matrix, callback] = [this.named('matrix'), this.named('callback')];
    return part('r', this.any(
      () => this.sum(`(${converted()} ${this.pick('+-')} ${operand()})`),
      () => this.sum(`(${operand()} ${this.pick('+-')} ${converted()})`),
      () => exact(`${converted()} * ${operand()}`),
      () => this.any(() => exact(`${operand()} / ${this.pick(['2', '4', '0.5'])}`), () => `(- ${converted()})`,
        () => exact(`${this.chance(0.5) ? operand() : this.real(0)} % ${this.chance(0.5) ? '2.5' : this.real(0)}`)),
      !this.rounds && (() => this.delicate(operand)),
      () => `Math.${this.pick(['floor', 'ceil', 'trunc', 'round', 'abs', 'sign', 'fround'])}(${operand()})`,
      () => `Math.${this.pick(['min', 'max'])}(${range(this.pick([1, 2, 2, 2, 3]), converted).join(', ')})`,
      () => `(${this.condition(depth - 1)} ? ${operand()} : ${operand()})`,
      () => this.any(() => `(${operand()} ${this.pick(['&&', '||'])} ${operand()})`, () => this.channel(),
        () => `${this.pick(['Number', ''])}(+(${this.anything(depth - 1)} ?? ${operand()}))`),
      () => checked('exact', this.whole(depth - 1)),
      () => read(this.chance(0.5) ? this.row(depth) : this.array(depth - 1), this.index(depth)),
      matrix && (() => `${matrix}⟦${this.index(depth - 1)}⟧⟦${this.index(depth - 1)}⟧`),
      callback && (() => `${callback}(${operand()})`),
      () => this.call('real', depth) ?? this.sideEffect('real', depth)));
  }

  /** A number, a boolean or `undefined`. The sign makes a plain 0 of a read out of range. */
  anything(depth) {
    return this.any(() => `(+${this.real(depth)})`, () => this.comparison(0), () => this.named('anything', 'void 0'),
      () => this.named('anything', 'undefined'), () => this.pick(['true', 'false', '(!0)', '(!1)']),
      depth > 0 && (() => `(${this.condition(0)} ? ${this.anything(depth - 1)} : ${this.anything(0)})`));
  }

  /** Changes a variable or an element. The text has no parentheses. */
  change(sort, target, depth) {
    const operators = sort === 'real' ? ['=', '+=', '+=', '-=', '*=', '%=', '||=', '&&='] : ['=', '=', '+=', '-=', '*='];
    if (sort === 'whole') operators.push(`${this.pick(this.dividesAnything ? [...BIT_OPERATORS, '%', '%'] : BIT_OPERATORS)}=`);
    const operator = this.pick(operators);
    const text = this.any(() => `${target} ${operator} ${this[sort](depth)}`, () => `${target} ${operator} ${this[sort](depth)}`,
      () => this.pick([`++${target}`, `--${target}`, `${target} ${sort === 'real' ? '/= 2' : '>>= 1'}`]));
    if (sort === 'whole') return checked('whole', text);
    return /^[+-]/.test(operator) ? this.sum(text) : checked('exact', text);
  }

  sideEffect(sort, depth) {
    const name = this.mutable(sort);
    if (!name) return this[sort](depth - 1);
    return this.any(() => `(${this.change(sort, name, depth - 1)})`,
      () => `(${this.change(sort, name, 0)}, ${this[sort](depth - 1)})`,
      () => `(‹${sort === 'real' ? 'exact' : 'whole'}(#, ${name} + 1), ›${name}++)`);
  }

  /** A whole number of 32 bits, which float32 need not hold. */
  narrow(depth) { return `(${this.whole(depth)} ${this.pick(['|', '|', '>>>'])} 0)`; }

  /** Tells -0 from 0, which only a quotient does. */
  signOfZero() {
    const [first, second] = [this.small(), `(${this.small()} - ${this.between(1, 9)})`];
    const product = () => whole(`${this.chance(0.5) ? first : this.whole(0)} ${this.pick('**%')} ${second}`);
    const zero = this.any(product, product, () => this.whole(this.between(1, 2)), () => this.division(product));
    return this.dividesAnything && this.chance(0.3) ? `(Math.floor(1 / ${zero}) < 0)` : `(1 / ${zero} < 0)`;
  }

  comparison(depth) {
    if (this.chance(0.1)) return `(${this.narrow(depth)} ${this.pick(COMPARISONS)} ${this.real(depth)})`;
    const side = this.pick([() => this.real(depth), () => this.whole(depth), () => this.whole(depth), () => this.small()]);
    return `(${side()} ${this.pick(COMPARISONS)} ${side()})`;
  }

  condition(depth) {
    if (depth <= 0) {
      return part('c', this.any(() => this.comparison(0), () => this.comparison(0), () => this.comparison(0),
        () => this.real(0), () => `(${this.x()} & ${this.between(1, 3)})`, () => this.named('anything') ?? this.input('flag')));
    }
    const tests = ['isNaN', 'isFinite', 'Boolean', 'Number.isNaN', 'Number.isFinite', 'Number.isInteger',
      'Number.isSafeInteger'];
    return part('c', this.any(() => this.comparison(depth), () => this.comparison(depth - 1),
      () => `(!${this.condition(depth - 1)})`,
      () => `(${this.condition(depth - 1)} ${this.pick(['&&', '||'])} ${this.condition(depth - 1)})`,
      () => this.any(() => `${this.pick(tests)}(${this.chance(0.7) ? this.real(depth - 1) : this.anything(0)})`,
        () => `(${this.anything(depth - 1)} ${this.pick(COMPARISONS)} ${this.anything(0)})`)));
  }
}

module.exports = { Expressions, OWN_CELL };
