#!/usr/bin/env bash
# Checks that nvcc, the first argument, refuses each case of host_only.cu.
cd "$(dirname "$0")"
said=$("$1" -std=c++20 -isystem ../include -ptx host_only.cu -o /dev/null 2>&1)
for culprit in 'on_host<(int)'{1..10}'>' reducer::finish semiring::multiply 'element::operator +'; do
  grep 'error: calling a __host__ function' <<<"$said" | grep -qF "$culprit" ||
    { echo "no error names $culprit:"; echo "$said"; exit 1; }
done
