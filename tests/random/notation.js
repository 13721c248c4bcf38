// A kernel is drafted in a notation that gives both its real text and a twin that checks as it runs (twin.js):
//
//   ‹s›    text that only the twin has; a # in it is the number of the innermost part
//   a⟦i⟧   an element that is read, and is 0 out of range
//   a⟪i⟫   an element that is written, which does nothing out of range and must not grow a local array
//   ⦃kt⦄   a part of kind k with the text t. Any part may stand for another of its kind, which is how drafts shrink.
//   §      the start of a helper that is given apart from the kernel
'use strict';

/** The simplest text of each kind of part. */
const SIMPLEST = {
  s: [''], // A statement.
  r: ['0', '1'], // A real: any number that float32 holds.
  w: ['0', '1'], // A whole number, which may pass 32 bits.
  c: ['true', 'false'], // A condition.
  a: ['[1, 2, 3, 4]'], // A local array of four reals.
};

const part = (kind, text) => `⦃${kind}${text}⦄`;
/** The twin passes the value of `text` through the check of that name. */
const checked = (check, text) => `‹${check}(#, ›${text}‹)›`;

/** `text` again, with none, some or all of the parts that are a lone `a`, `b` or `c` put through `change`. */
function echo(dice, text, change) {
  const share = dice.pick([0, 0.5, 1]);
  return text.replace(/(?<=⦃[rw])[abc](?=⦄)/g, name => (dice.chance(share) ? change(name) : name));
}

/** `.clamped` or the like for half of all numbers, and nothing for the others. */
const edgeRule = number => ['.clamped', '.mirrored', '.reflected', '.wrapped'][number % 8] ?? '';

/** A tree of parts. Each is `{kind, pieces}`, and a piece is a part or a text. */
function parse(text) {
  const open = [{ kind: 's', pieces: [] }];
  for (const token of text.split(/(⦃.|⦄)/)) {
    if (token[0] === '⦃') {
      const inner = { kind: token[1], pieces: [] };
      open.at(-1).pieces.push(inner);
      open.push(inner);
    } else if (token === '⦄') {
      open.pop();
    } else if (token) {
      open.at(-1).pieces.push(token);
    }
  }
  return open[0];
}

const inside = tree => tree.pieces.filter(piece => piece.kind);
/** Every part, each before those within it. A part's place here is its number. */
const partsOf = tree => [tree, ...inside(tree).flatMap(partsOf)];

const replaced = (tree, old, fresh) =>
  (tree === old ? fresh : { ...tree, pieces: tree.pieces.map(piece => (piece.kind ? replaced(piece, old, fresh) : piece)) });

/** The outermost parts of its own kind within a part. */
function kinOf(tree, kind = tree.kind) {
  return inside(tree).flatMap(inner => (inner.kind === kind ? [inner] : kinOf(inner, kind)));
}

const simplestFor = ({ kind }) => SIMPLEST[kind].map(text => ({ kind, pieces: [text] }));

function render(tree, spell) {
  let parts = 0;
  const visit = ({ pieces }) => {
    const number = parts++;
    return pieces.map(piece => (piece.kind ? visit(piece) : spell(piece, number))).join('');
  };
  return visit(tree);
}

/** The text as a user would write it. */
const plain = tree => render(tree, text => text).replace(/‹.*?›/g, '').replace(/[⟦⟪]/g, '[').replace(/[⟧⟫]/g, ']');

const IN_TWIN = { '‹': '', '›': '', '⟦': '.cell(#, ', '⟧': ')', '⟪': '.writable(#)[place(', '⟫': ')]' };
const twin = tree =>
  render(tree, (text, number) => text.replace(/[‹›⟦⟧⟪⟫]/g, sign => IN_TWIN[sign]).replaceAll('#', number));

module.exports = { part, checked, echo, edgeRule, parse, partsOf, replaced, kinOf, simplestFor, plain, twin };
