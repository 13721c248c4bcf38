// Collects the licences of the other projects whose code is in the package's binaries.
'use strict';

const fs = require('node:fs');
const path = require('node:path');

/** The npm packages whose headers the addon is compiled with, and where each keeps its licence. */
const HEADERS = { 'node-addon-api': 'LICENSE.md', 'node-api-headers': 'LICENSE' };

/** Debian's notices do not repeat the usual licences, but name their files. A full stop may follow the name. */
const COMMON_LICENCE = /\/usr\/share\/common-licenses\/[\w.-]*\w/g;

function copyLicences(debianPackages, modules, folder) {
  fs.mkdirSync(folder);
  const copy = (file, name) => fs.copyFileSync(file, path.join(folder, `${name}.txt`));
  for (const [name, file] of Object.entries(HEADERS)) copy(path.join(modules, name, file), name);
  for (const name of debianPackages) {
    const notice = `/usr/share/doc/${name}/copyright`;
    if (!fs.existsSync(notice)) {
      console.warn(`There is no ${notice}. Add the licence of ${name} to the tarball before you pass it on.`);
      continue;
    }
    copy(notice, name.replace(/-dev$/, ''));
    for (const [file] of fs.readFileSync(notice, 'utf8').matchAll(COMMON_LICENCE)) {
      if (fs.existsSync(file)) copy(file, path.basename(file));
    }
  }
}

module.exports = { copyLicences };
