#!/usr/bin/env bash
# validate_shaders.sh clear FOLDER             empties the folder that Mesa writes shaders to
# validate_shaders.sh check FOLDER VALIDATOR   holds each fragment shader there to the limits of ESSL 1.00's Appendix A
# Drivers accept far more than those, so running a shader proves nothing about them.
set -euo pipefail
folder=$2

if [[ $1 == clear ]]; then
  rm -rf "$folder"
  mkdir -p "$folder"
  exit
fi

validator=$3
cd "$folder"
"$validator" -c | sed -E 's/^((nonInductiveFor|while|doWhile)Loops|general[A-Za-z]+Indexing) 1$/\1 0/' >webgl1.conf
validate() { "$validator" webgl1.conf -S frag "$@"; }

# The limits must bite, and the folder must have been filled.
for body in 'while (u > 0.0) {}' 'for (float i = 0.0; i < u; i++) {}' 'float a[2]; gl_FragColor.x = a[int(u)];'; do
  echo "precision highp float; uniform float u; void main() { $body }" >planted.glsl
  if validate planted.glsl >/dev/null; then
    echo "the validator accepts: $body" >&2
    exit 1
  fi
done
shopt -s failglob
shaders=(FS_*.glsl)

validate "${shaders[@]}" >report.txt || {
  grep -B1 -m20 ERROR report.txt >&2
  exit 1
}
echo "${#shaders[@]} shaders are valid"
