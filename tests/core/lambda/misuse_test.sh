#!/usr/bin/env bash
# misuse_test.sh COMPILER INCLUDE_DIRECTORY: each line of misuse.cpp.in gets an error, with the words of its comment.
set -euo pipefail
source=$(dirname "${BASH_SOURCE[0]}")/misuse.cpp.in

flags=(-std=c++20 -fsyntax-only -w)
# Clang would stop after 20 errors.
if [[ $("$1" --version) == *clang* ]]; then flags+=(-ferror-limit=0); fi

if messages=$("$1" "${flags[@]}" -I "$2" -x c++ "$source" 2>&1); then
  echo "the mistakes compile" >&2
  exit 1
fi
status=0
while IFS=: read -r line text; do
  if ! grep -q "misuse.cpp.in:$line:" <<<"$messages" || ! grep 'error.*static' <<<"$messages" | grep -F "${text##*// }" >/dev/null; then
    echo "no such error for line $line: $text" >&2
    status=1
  fi
done < <(grep -n '; *// ' "$source")
exit $status
