// The installed package needs nothing of the machine that Node itself does not need.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const test = require('node:test');

const FOLDER = path.dirname(require.resolve('polykern/package.json'));
const RUNTIME = /^(ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so)/;

const filesIn = folder =>
  fs
    .readdirSync(folder, { withFileTypes: true })
    .flatMap(entry => (entry.isDirectory() ? filesIn(path.join(folder, entry.name)) : path.join(folder, entry.name)));
const binaries = () => filesIn(path.join(FOLDER, 'bin'));
const readelf = (...words) => execFileSync('readelf', ['--wide', ...words], { encoding: 'utf8' });
const matches = (text, pattern) => Array.from(text.matchAll(pattern), match => match[1]);
const mappedFiles = () => matches(fs.readFileSync('/proc/self/maps', 'utf8'), / (\/.*\.(so|node)\b.*)/g);

/** Runs a kernel that needs LLVM, SLEEF and TBB. */
function checkSines(name) {
  const { GPU } = require(name);
  const sines = new GPU({ backend: 'cpu' }).createKernel(
    function () {
      return Math.sin(this.thread.x);
    },
    { output: [1 << 20] },
  );
  for (let call = 0; call < 3; call++) assert.ok(Math.abs(sines()[1000] - Math.sin(1000)) < 1e-6);
}

test('it has a version, and neither scripts nor dependencies', () => {
  const manifest = require('polykern/package.json');
  assert.match(manifest.version, /^\d+\.\d+\.\d+$/);
  assert.deepEqual(
    Object.keys(manifest).filter(key => /scripts|dependencies/i.test(key)),
    [],
  );
});

test('each library that a binary asks for is in the package, or is one of those that Node asks for', () => {
  const bundled = fs.readdirSync(path.join(FOLDER, 'bin'));
  const needed = matches(readelf('--dynamic', ...binaries()), /\(NEEDED\).*\[(.+)\]/g);
  assert.ok(needed.includes('libc.so.6'));
  assert.deepEqual(
    needed.filter(name => !bundled.includes(name) && !RUNTIME.test(name)),
    [],
  );
});

test('no bundled library has a name that another copy of it could have', () => {
  const names = matches(readelf('--dynamic', ...binaries()), /\(SONAME\).*\[(.+)\]/g);
  assert.ok(names.some(name => name.startsWith('libtbb')));
  for (const name of names) assert.match(name, /-[0-9a-f]{8}\.so$/);
});

test("the cpu plugin hides its LLVM from Mesa's", () => {
  const symbols = readelf('--dyn-syms', path.join(FOLDER, 'bin/polykern/libpolykern_cpu.so'));
  assert.deepEqual(matches(symbols, /(?:GLOBAL|WEAK|UNIQUE) +\w+ +\d+ (\S+)/g), ['polykern_plugin']);
});

test('it carries the licences of what it bundles', () => {
  const names = fs.readdirSync(path.join(FOLDER, 'licences')).join();
  for (const part of ['llvm', 'tbb', 'sleef', 'fmt', 'glslang', 'spirv-cross', 'Apache-2.0']) {
    assert.ok(names.includes(part), part);
  }
});

test('a kernel on cpu loads only files of the package', () => {
  const before = mappedFiles();
  checkSines('polykern');
  const loaded = mappedFiles().filter(file => !before.includes(file) && !RUNTIME.test(path.basename(file)));
  assert.ok(loaded.some(file => file.endsWith('/libpolykern_cpu.so')));
  assert.deepEqual(
    loaded.filter(file => !file.startsWith(FOLDER)),
    [],
  );
});

test('a second copy of the package works beside the first, and shares its libraries', () => {
  checkSines('polykern');
  checkSines('gpu.js');
  const second = new Set(mappedFiles().filter(file => file.includes('/gpu.js/')));
  assert.deepEqual(
    Array.from(second, file => path.basename(file)),
    ['polykern.node'],
  );
});

test("the README's first program prints what it says", () => {
  const [program] = matches(fs.readFileSync(path.join(FOLDER, 'README.md'), 'utf8'), /```js\n([^]*?)```/g);
  const printed = execFileSync(process.execPath, ['-e', program], { encoding: 'utf8' });
  assert.equal(printed.trim(), matches(program, /\/\/ (.*)/g).join());
});
