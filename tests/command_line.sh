#!/usr/bin/env bash
# cb-compare as a user meets it. Usage: command_line.sh path/to/cb-compare
set -u
compare=$1
old=$(cd "$(dirname "$0")" && pwd)/data/report-v1.json
"$compare" --device-info || exit 77
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 1
failures=0

# expect STATUS PATTERN ARGUMENT...
expect() {
  local status=$1 pattern=$2
  shift 2
  "$compare" --seconds 0 "$@" >output 2>&1
  if [ $? -ne "$status" ] || ! grep -Eq -- "$pattern" output; then
    echo "FAILED: cb-compare $*, which should exit with $status and print '$pattern':"
    cat output
    failures=$((failures + 1))
  fi
}
holds() { "$@" || { echo "FAILED: $*"; failures=$((failures + 1)); }; }

expect 0 'Usage:' --help
expect 0 'strategies: naive grid_stride' --list
expect 0 'matmul f32 33x33x33' --type F32 --shape 33 --json all.json --csv all.csv --html all.html
holds grep -q "^The charts are in $(pwd -P)/all.html" output
holds grep -Eq '^  sum +best / (cub|thrust) +[0-9.]+ +[0-9.]+ +f32 33$' output
holds test "$(grep -c 'no contender is named' output)" = 0
holds test "$(grep -c 'skipped: ' output)" = 0
holds grep -q "^What didn't run" output
holds grep -q 'TFLOP/s: fused multiply-adds' all.html
expect 0 'transpose f32 40x50' --shape=40X50 --strategy best
expect 0 'sum u8 16384' sum --type u8 --strategy best --sweep 1K:2^14
expect 0 'add \(unified\) f32 1000' add --type f32 --strategy best --shape 1e3 --memory unified
expect 0 '^\{' --from all.json --json -
holds grep -q '^[^,]*,sum,f32,33,best,timed' all.csv
holds grep -q Roofline all.html

expect 2 "no option '--fast'" --fast
expect 2 "no workload 'sort'" sort
expect 2 "no type 'f8'" --type f8
expect 2 "no strategy 'tiled'" add --strategy tiled
expect 2 'needs a value' --shape
expect 2 "isn't a size" --shape lots
expect 2 'shape of 2 sides' add --shape 4x4
expect 2 'can be had' add --shape 1T
expect 2 'can be had' matmul --shape 2^40
expect 2 'managed memory' add --shape 1T --memory unified
expect 2 "can't write" --json missing/folder.json
expect 2 "can't read" --baseline missing.json
expect 2 'would overwrite' --from all.json --csv all.json
expect 2 'only the survey' --seed 3
if "$compare" --list | grep -q bf16-attention; then
  expect 0 'geometric mean' survey bf16-attention --seed 3 --json survey.json
  expect 0 'bf16-attention, seed 3: 24 cases' --from survey.json
  expect 0 "u8-transposes, seed 1: 28 cases, as multiples of a copy's" survey u8-transposes
else
  expect 0 "f32-cpu-short-sum, seed 3: 1 case, as multiples of std::accumulate's" survey f32-cpu-short-sum --seed 3
  expect 0 'openblas' matmul --shape 8 --strategy best
  if "$compare" --list | grep -q 'types: bf16'; then
    expect 0 'mma .* checked on the emulator' matmul --shape 32
    holds grep -q 'tensor_core .* checked on the emulator' output
  fi
fi
expect 2 "no family 'f8'" survey f8
expect 2 'whole number' survey --seed -1

# A survey of three cases, with ratios of 0.5, 2 and 8.
survey_race() {
  echo '{"name": "f64-thin, seed 7", "type": "f64", "shape": "'$1'", "bytes": 1, "flops": 1, "side_flops": 0, "baseline": "cublas", "contenders": ['
  for row in "cublas 2" "best $2"; do
    set -- $row
    echo '{"name": "'$1'", "status": "timed", "note": "", "error": 0, "seconds": 1, "spread": 0, "samples": 3, "rate": '$2'}'
  done | paste -sd,
  echo ']}'
}
echo '{"format": "cb-compare", "version": 1, "device": "", "software": "", "peak_bytes_per_second": 1, "races": [' \
  "$(survey_race 1x1x1 4), $(survey_race 2x2x2 1), $(survey_race 3x3x3 16)]}" >three.json
expect 0 'geometric mean +2.000, target 1.00' --from three.json
expect 0 'tenth percentile +0.500, under its target' --from three.json
expect 0 'worst +0.500 at 2x2x2' --from three.json

# A failed run leaves the old report alone, or else keeps what it measured.
cp all.json kept.json
expect 2 'can be had' add --shape 1T --json kept.json
holds cmp -s all.json kept.json
expect 2 'can be had' add --type u8 --strategy best --shape 7 --shape 1T --json partial.json
holds grep -q '"shape": "7"' partial.json

sed 's/"rate": 3e+12/"rate": 4e+12/' "$old" >faster.json
sed 's/"failed"/"skipped"/' "$old" >sound.json
expect 1 'Some results were wrong' --from "$old"
expect 0 '0 of 2 timings are slower' --from sound.json --baseline "$old"
expect 1 'best: 0.750 of its speed' --from sound.json --baseline faster.json
expect 0 '0 of 2' --from sound.json --baseline faster.json --tolerance 30%
expect 2 'none of these races' --from all.json --baseline "$old"
expect 2 "all.csv: line 1 isn't JSON" --baseline all.csv

exit $((failures > 0))
