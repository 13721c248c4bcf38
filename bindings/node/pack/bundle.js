// Copies the addon and the plugins into one folder, with every library that they need and that Node itself does not.
'use strict';

const { execFileSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

/** What every Node for glibc links. */
const RUNTIME = /^(ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.)/;

/** LD_LIBRARY_PATH could lead `ldd` to an installed polykern in place of the one that was built. */
const env = { ...process.env, LD_LIBRARY_PATH: '' };
const run = (program, ...words) => execFileSync(program, words, { encoding: 'utf8', env });

/** The libraries that these binaries load, directly or not: a map from the name that is asked for to the file. */
function librariesOf(binaries) {
  const libraries = new Map();
  for (const [, name, file] of run('ldd', ...binaries).matchAll(/^\t(\S+) => (.+?)(?: \(0x\w+\))?$/gm)) {
    if (file === 'not found') throw new Error(`the package needs ${name}, which is not installed`);
    if (!RUNTIME.test(name)) libraries.set(name, file);
  }
  return libraries;
}

/**
 * The loader gives all who ask for a name the first library that it loaded under that name. With a hash in each name,
 * the package neither gets another addon's TBB nor gives it its own, and two copies of one build share their libraries.
 */
function privateName(name, file) {
  const hash = createHash('sha256').update(fs.readFileSync(file)).digest('hex').slice(0, 8);
  return `${name.split('.so')[0]}-${hash}.so`;
}

/** Fills the folder. The library looks for its plugins in `polykern/` beside itself. */
function bundle(addon, plugins, folder) {
  const libraries = librariesOf([addon, ...plugins]);
  const names = new Map([...libraries].map(([name, file]) => [name, privateName(name, file)]));
  const renamings = [...names].flatMap(pair => ['--replace-needed', ...pair]);

  function copy(file, place, ...edits) {
    const copied = path.join(folder, place);
    // This comes first, because `strip` can damage a file that patchelf has rearranged.
    run('strip', '--strip-unneeded', '-o', copied, file);
    run('patchelf', ...renamings, copied);
    run('patchelf', '--set-rpath', path.dirname(place) === '.' ? '$ORIGIN' : '$ORIGIN/..', copied);
    if (edits.length > 0) run('patchelf', ...edits, copied);
  }

  fs.mkdirSync(path.join(folder, 'polykern'), { recursive: true });
  copy(addon, path.basename(addon));
  for (const plugin of plugins) copy(plugin, path.join('polykern', path.basename(plugin)));
  for (const [name, file] of libraries) copy(file, names.get(name), '--set-soname', names.get(name));
}

module.exports = { bundle };
