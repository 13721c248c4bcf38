// Writes one random kernel, in a notation from which both its real text and a checking twin are made:
//
//   «e»   e, which float32 must hold exactly
//   ⟨e⟩   e, which must be whole and below 2^53 if it is finite
//   a⟦i⟧  an element; 0 if it is out of range
//   ‹s›   text that only the twin has
//
// Numbers are of two sorts. A "whole" is built from integers alone and may pass 32 bits. A "real" is anything.
'use strict';

const WHOLES = [0, 1, 2, 3, 5, 7, 8, 10, 31, 32, 100, 255, 256, 1000, 16807, 65535, 65536, 1664525, 16777215, 16777217,
  2147483647, 2147483648, 4294967295];
const REALS = ['0', '1', '2', '3', '4', '0.5', '0.25', '1.5', '2.5', '8', '(-1)', '(-0.5)', '(-0)', '(-3)', 'NaN',
  'Infinity', '(-Infinity)'];
const COMPARISONS = ['<', '<=', '>', '>=', '===', '!==', '==', '!='];

class Program {
  /** `random` gives numbers in [0, 1). */
  constructor(random) {
    this.random = random;
    this.names = 0;
    this.scope = [];
    this.jumps = [];
    this.returns = () => this.result();
    this.integerResult = this.chance(0.4);
  }

  chance(share) { return this.random() < share; }
  below(count) { return Math.floor(this.random() * count); }
  pick(items) { return items[this.below(items.length)]; }
  any(...makers) { return this.pick(makers)(); }
  fresh(prefix) { return prefix + this.names++; }
  visible(sort, test = () => true) { return this.scope.filter(entry => entry.sort === sort && test(entry)); }

  named(sort, otherwise) {
    const entries = this.visible(sort);
    return entries.length > 0 ? this.pick(entries).name : otherwise;
  }

  small() {
    return this.any(() => `${this.below(5)}`, () => 'this.thread.x', () => 'this.thread.y', () => 'n',
      () => this.named('counter', 'this.thread.x'), () => this.named('counter', 'a.length'));
  }

  index(depth) {
    return this.any(() => this.small(), () => this.small(), () => `${this.small()} ${this.pick('+-')} ${this.small()}`,
      () => `${this.whole(depth - 1)} & 7`, () => this.real(depth - 1));
  }

  whole(depth) {
    if (depth <= 0) {
      return this.any(() => `${this.pick(WHOLES)}`, () => `(-${this.pick(WHOLES.slice(1))})`, () => this.small(),
        () => this.named('whole', 'k'), () => this.named('whole', 'k'),
        () => (this.chance(0.2) ? this.pick(['Infinity', '(-Infinity)']) : this.named('whole', 'n')),
        () => `${this.pick(['bytes', 'ints', 'words'])}⟦${this.small()}⟧`);
    }
    const operand = () => this.whole(depth - 1 - this.below(2));
    const divisor = () => (this.chance(0.6) ? this.pick(WHOLES.slice(1)) : operand());
    return this.any(
      () => `⟨${operand()} ${this.pick('+-')} ${operand()}⟩`,
      () => `⟨${operand()} ${this.pick('+-*')} ${operand()}⟩`,
      () => `(${operand()} ${this.pick(['&', '|', '^', '<<', '>>', '>>>'])} ${operand()})`,
      () => `(${this.pick(['~', '-'])} ${operand()})`,
      () => `⟨${operand()} % ${divisor()}⟩`,
      () => `⟨Math.${this.pick(['floor', 'ceil', 'trunc'])}(${operand()} / ${divisor()})⟩`,
      () => `Math.${this.pick(['min', 'max', 'imul'])}(${operand()}, ${operand()})`,
      () => `Math.${this.pick(['abs', 'sign', 'clz32'])}(${operand()})`,
      () => `(${this.condition(depth - 1)} ? ${operand()} : ${operand()})`,
      () => `(${this.real(depth - 1)} | 0)`,
      () => `(+${this.comparison(depth - 1)})`);
  }

  real(depth) {
    if (depth <= 0) {
      return this.any(() => this.pick(REALS), () => this.small(), () => this.named('real', 't'),
        () => this.named('real', 't'), () => `a⟦${this.small()}⟧`, () => `m⟦${this.small()}⟧⟦${this.small()}⟧`);
    }
    const operand = () => this.real(depth - 1 - this.below(2));
    return this.any(
      () => `«${operand()} ${this.pick('+-')} ${operand()}»`,
      () => `«${operand()} ${this.pick('+-*')} ${operand()}»`,
      () => `«${operand()} ${this.pick('/%')} ${this.chance(0.5) ? this.pick(['2', '4', '0.5']) : operand()}»`,
      () => `(- ${operand()})`,
      () => `Math.${this.pick(['floor', 'ceil', 'trunc', 'round', 'abs', 'sign', 'fround'])}(${operand()})`,
      () => `Math.${this.pick(['min', 'max'])}(${operand()}, ${operand()})`,
      () => `«${operand()} ** ${this.below(4)}»`,
      () => `(${this.condition(depth - 1)} ? ${operand()} : ${operand()})`,
      () => `(${operand()} ${this.pick(['&&', '||'])} ${operand()})`,
      () => `«${this.whole(depth - 1)}»`,
      () => `${this.named('array', 'a')}⟦${this.index(depth)}⟧`,
      () => `m⟦${this.index(depth)}⟧⟦${this.index(depth)}⟧`,
      () => this.sideEffect(depth),
      () => (this.visible('helper').length > 0 ? `${this.named('helper')}(${operand()})` : operand()));
  }

  sideEffect(depth) {
    const targets = this.visible('real', entry => entry.mutable);
    if (targets.length === 0) return this.real(depth - 1);
    const { name } = this.pick(targets);
    return this.any(() => `«${name} ${this.pick(['=', '+=', '-=', '*='])} ${this.real(depth - 1)}»`,
      () => `(‹«${name} + 1», ›${name}++)`, () => `«--${name}»`);
  }

  comparison(depth) {
    const side = this.pick([() => this.real(depth), () => this.whole(depth), () => this.small()]);
    return `(${side()} ${this.pick(COMPARISONS)} ${side()})`;
  }

  condition(depth) {
    if (depth <= 0) return this.any(() => this.comparison(0), () => this.comparison(0), () => this.real(0), () => 'flag');
    return this.any(() => this.comparison(depth), () => this.comparison(depth - 1),
      () => `(!${this.condition(depth - 1)})`,
      () => `(${this.condition(depth - 1)} ${this.pick(['&&', '||'])} ${this.condition(depth - 1)})`,
      () => `${this.pick(['isNaN', 'isFinite', 'Number.isInteger'])}(${this.real(depth - 1)})`);
  }

  /** Runs `make` with these names in scope. */
  within(entries, make) {
    const outer = this.scope;
    this.scope = [...outer, ...entries];
    const text = make();
    this.scope = outer;
    return text;
  }

  statements(depth, count) { return Array.from({ length: count }, () => this.statement(depth)).join(' '); }
  block(depth) { return this.within([], () => `{ ${this.statements(depth - 1, 1 + this.below(3))} }`); }
  literal() { return `[${Array.from({ length: 4 }, () => this.real(0)).join(', ')}]`; }

  declaration(sort = this.pick(['real', 'whole', 'array'])) {
    const value = sort !== 'array' ? this[sort](this.below(3))
      : this.any(() => this.literal(), () => this.named('array', this.literal()), () => 'new Array(4).fill(1)');
    const entry = { sort, name: this.fresh(sort[0]), mutable: this.chance(0.85) };
    this.scope.push(entry);
    return `${entry.mutable ? 'let' : 'const'} ${entry.name} = ${value};`;
  }

  assignment() {
    const entry = this.pick(this.scope.filter(({ mutable }) => mutable));
    if (!entry) return this.declaration();
    const { sort, name } = entry;
    if (sort === 'real') return `«${name} ${this.pick(['=', '+=', '+=', '-=', '*='])} ${this.real(this.below(3))}»;`;
    if (sort === 'whole') {
      return `⟨${name} ${this.pick(['=', '=', '+=', '-=', '*=', '^=', '>>>='])} ${this.whole(this.below(3))}⟩;`;
    }
    if (this.chance(0.25)) return `${name} = ${this.chance(0.5) ? this.literal() : this.named('array')};`;
    return `«${name}[${this.whole(this.below(2))} & 3] ${this.pick(['=', '+='])} ${this.real(this.below(2))}»;`;
  }

  loop(depth) {
    const counter = this.fresh('i');
    const label = this.fresh('outer');
    const end = this.any(() => this.small(), () => `${1 + this.below(40)}`, () => `(${this.whole(1)} & 7)`);
    const goesOn = this.chance(0.3) ? ` && ${this.condition(1)}` : '';
    const outer = this.jumps;
    this.jumps = [...outer, 'break', 'continue', `break ${label}`, `continue ${label}`];
    const overArray = this.chance(0.15);
    const body = this.within([{ sort: overArray ? 'real' : 'counter', name: counter }], () => this.block(depth));
    this.jumps = outer;
    if (overArray) return `${label}: for (const ${counter} of ${this.named('array', 'a')}) ${body}`;
    const test = `${counter} ${this.pick(['<', '<', '<='])} ${end}${goesOn}`;
    return this.any(
      () => `${label}: for (let ${counter} = 0; ${test}; ${counter}++) ${body}`,
      () => `${label}: for (let ${counter} = ${this.small()}; ${test}; ${counter} += ${1 + this.below(3)}) ${body}`,
      () => `${label}: for (let ${counter} = ${end}; ${counter} >= 0${goesOn}; ${counter}--) ${body}`,
      () => `let ${counter} = 0; ${label}: while (${test}) { ${counter}++; ${body} }`,
      () => `let ${counter} = 0; ${label}: do ${body} while (++${test});`);
  }

  switchStatement(depth) {
    const outer = this.jumps;
    this.jumps = [...outer, 'break'];
    const labels = ['case 0', 'case 1', 'case 3'].slice(0, 1 + this.below(3));
    if (this.chance(0.7)) labels.splice(this.below(labels.length + 1), 0, 'default');
    const cases = labels.map(label => `${label}: ${this.block(depth)}${this.chance(0.6) ? ' break;' : ''}`);
    this.jumps = outer;
    return `switch (${this.index(1)}) { ${cases.join(' ')} }`;
  }

  helper(depth) {
    const [name, parameter] = [this.fresh('f'), this.fresh('p')];
    const { jumps, returns } = this;
    Object.assign(this, { jumps: [], returns: () => this.real(1) });
    const body = this.within([{ sort: 'real', name: parameter, mutable: true }],
      () => `${this.statements(depth - 1, this.below(3))} return ${this.real(2)};`);
    Object.assign(this, { jumps, returns });
    this.scope.push({ sort: 'helper', name });
    return `const ${name} = (${parameter}) => { ${body} };`;
  }

  statement(depth) {
    const jump = () => `if (${this.condition(1)}) ${this.pick([...this.jumps, `return ${this.returns()}`])};`;
    if (depth <= 0 || this.chance(0.35)) {
      return this.any(() => this.assignment(), () => this.assignment(), () => this.assignment(),
        () => this.declaration(), jump);
    }
    return this.any(() => `if (${this.condition(2)}) ${this.block(depth)}`,
      () => `if (${this.condition(1)}) ${this.block(depth)} else ${this.block(depth)}`,
      () => this.loop(depth), () => this.loop(depth), () => this.switchStatement(depth), () => this.helper(depth));
  }

  result() {
    const last = this.integerResult ? `${this.named('whole', 'k')} | 0` : `${this.named('array', 'a')}⟦${this.small()}⟧`;
    if (this.integerResult) return `[${this.whole(2)} | 0, ${this.named('whole', 'k')} | 0, ${last}]`;
    return `[${this.real(2)}, ${this.named('real', 't')}, ${last}]`;
  }

  text() {
    const start = ['real', 'whole', 'array'].filter(() => this.chance(0.8)).map(sort => this.declaration(sort));
    const body = Array.from({ length: this.below(4) }, () => this.statement(2));
    return ['function (a, m, bytes, ints, words, n, k, t, flag) {', ...start, ...body, `return ${this.result()};`, '}']
      .join('\n');
  }
}

const rewrite = (text, signs) => text.replace(/[«»⟨⟩⟦⟧‹›]/g, sign => signs[sign] ?? '');

/** The kernel as a user would write it. */
const plain = text =>
  rewrite(text.replace(/‹.*?›/g, ''), { '«': '(', '»': ')', '⟨': '(', '⟩': ')', '⟦': '[', '⟧': ']' });

/** The twin. It needs the functions `exact` and `whole`, and a method `cell` on arrays and numbers. */
const checking = text => rewrite(text, { '«': 'exact(', '»': ')', '⟨': 'whole(', '⟩': ')', '⟦': '.cell(', '⟧': ')' });

module.exports = { Program, plain, checking };
