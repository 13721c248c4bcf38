#!/usr/bin/env node
// Makes the npm tarball from a finished build: pack.js BUILD/bindings/node/build.json FOLDER [tgz|tar]
'use strict';

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const manifest = require('../package.json');
const { bundle } = require('./bundle');
const { copyLicences } = require('./licences');

const SOURCES = path.join(__dirname, '..');
const ROOT = path.join(SOURCES, '..', '..');

/** Splits a list that CMake wrote. */
const listOf = text => text.split(';').filter(Boolean);

/** The package.json that users get. Its version is the library's, which is why the one in the sources has none. */
function manifestText(version) {
  const files = [...manifest.files, 'bin', 'licences'];
  const packed = { name: manifest.name, version, ...manifest, files, cpu: [process.arch], devDependencies: undefined };
  return `${JSON.stringify(packed, null, 2)}\n`;
}

function fill(folder, build) {
  for (const file of manifest.files) fs.cpSync(path.join(SOURCES, file), path.join(folder, file), { recursive: true });
  fs.writeFileSync(path.join(folder, 'package.json'), manifestText(build.version));
  fs.copyFileSync(path.join(ROOT, 'docs', 'node.md'), path.join(folder, 'README.md'));
  fs.copyFileSync(path.join(ROOT, 'LICENSE'), path.join(folder, 'LICENSE'));
  bundle(build.addon, listOf(build.plugins), path.join(folder, 'bin'));
  copyLicences(listOf(build.debianPackages), build.modules, path.join(folder, 'licences'));
}

function removeEarlierTarballs(folder) {
  for (const name of fs.readdirSync(folder)) {
    if (/^polykern-.*\.tgz$/.test(name)) fs.rmSync(path.join(folder, name));
  }
}

function pack(description, destination, format = 'tgz') {
  const build = JSON.parse(fs.readFileSync(description, 'utf8'));
  const tarball = path.resolve(destination, `polykern-${build.version}.${format}`);
  const work = fs.mkdtempSync(path.join(os.tmpdir(), 'polykern-pack-'));
  try {
    fill(path.join(work, 'package'), build);
    fs.mkdirSync(destination, { recursive: true });
    removeEarlierTarballs(destination);
    // `npm pack` always compresses at the highest level, which takes several times as long.
    execFileSync(
      'tar',
      [
        '--create',
        `--file=${tarball}`,
        '--auto-compress',
        '--sort=name',
        '--owner=0',
        '--group=0',
        '--numeric-owner',
        '--mode=u+w,go-w,a+rX',
        'package',
      ],
      { cwd: work },
    );
  } finally {
    fs.rmSync(work, { recursive: true });
  }
  console.log(tarball);
}

pack(...process.argv.slice(2));
