#!/usr/bin/env bash
# Packs the Node package, and installs it in a project outside the checkout: under its own name, and as gpu.js.
#   install.sh LINK BUILD/bindings/node   makes the project, and a link to it
#   install.sh LINK                       removes both
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
package=$here/../../bindings/node

if [[ -L $1 ]]; then rm -rf "$(readlink "$1")" "$1"; fi
if (($# == 1)); then exit; fi

project=$(mktemp -d -t 'polykern user.XXXXXX')
ln -s "$project" "$1"
# Compressing and expanding would take half of the time.
tarball=$(node "$package/pack/pack.js" "$2/build.json" "$project" tar)
brain=$(node -p 'require(process.argv[1]).devDependencies["brain.js"]' "$package/package.json")
cat >"$project/package.json" <<END
{
  "dependencies": {"polykern": "file:$tarball", "gpu.js": "file:$tarball", "brain.js": "$brain"},
  "overrides": {"gpu.js": "\$gpu.js"}
}
END
# brain.js is in npm's cache since the build was configured.
(cd "$project" && npm install --ignore-scripts --prefer-offline --no-audit --no-fund)
cp "$here/imports.mjs" "$project"
cp "$here/types.ts" "$project/types.cts"
cp "$here/types.ts" "$project/types.mts"
