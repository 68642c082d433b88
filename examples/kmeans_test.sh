#!/bin/bash
# Runs kmeans as a user would. usage: kmeans_test.sh PROGRAM DEVICE CASE
# The expected figures come from the same algorithm and draws, in NumPy and f64.
set -euo pipefail
program=$1 device=$2 case=$3

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export WEFT_CACHE_DIR=$scratch/cache

# expect STATUS PATTERN ARGUMENT...: the output, with its white space squeezed, must match the extended PATTERN.
expect() {
  local status=0 output
  output=$("$program" --device "$device" "${@:3}" 2>&1 | tr -s ' \n' ' ') || status=$?
  [[ $status == "$1" && $output =~ $2 ]] && return
  printf 'kmeans %s\nexpected status %s and: %s\ngot status %s and: %s\n' "${*:3}" "$1" "$2" "$status" "$output"
  exit 1
}

# expect_file STATUS PATTERN CONTENTS ARGUMENT...
expect_file() {
  printf %b "$3" >data.csv
  expect "$1" "$2" --clusters 2 "${@:4}" data.csv
}

digits() {
  local result='1797 points, 64 features.* converged after 17 iterations inertia 124239[2-4] purity 69.9%'
  expect 0 "$result.* kernels [1-9][0-9]* compiled, 0 loaded" --starts 1
  expect 0 "$result.* kernels 0 compiled, [1-9][0-9]* loaded" --starts 1
}

starts() {
  expect 0 'inertia 11651(49|50|51) purity 79.2%' --starts 4
  expect 0 'not converged after 2 iterations' --starts 1 --iterations 2
}

# The cluster that starts at 14 loses that point to one neighbour, and 36 to the other.
empty_cluster() {
  expect_file 0 'inertia 507.2 kernels' '0\n6\n6\n6\n14\n36\n38\n38\n38\n60\n' --no-labels --clusters 3 --starts 1
}

untidy_files() {
  local same='4 points, 2 features.* inertia 2.5 purity 75.0% \(2 labels\)'
  expect_file 0 "$same" '0,0,1\n0,1,1\n9,9,1\n9,11,2\n'
  expect_file 0 "$same" '\xEF\xBB\xBF0,0,1\r\n0,1,1\r\n9,9,1\r\n9,11,2'
  expect_file 0 "$same" '\nx,"y; up",kind\n\n 0 , 0.0,1\n"0","1", "1"\n,,\n+9,9e0,1.0\n9,11,2\n  \n'
  expect_file 0 "$same" 'x, in m;y;kind\n0;0;a\n0;1;a\n9;9;a\n9;11;"b; c"\n'
  expect_file 0 "$same" '0\t0\ta\t\n0\t1\ta\t\n9\t9\ta\t\n9\t11\tb\t\n'
}

bad_files() {
  expect 1 'missing.csv: No such file' missing.csv
  expect 1 'Is a directory' .
  expect_file 1 'data.csv has no rows' ''
  expect_file 1 'data.csv has no rows' 'x,y,kind\n'
  expect_file 1 'line 3: found 2 fields, but the first row has 3' '1,2,a\n\n1,2\n'
  expect_file 1 "line 1: column 2 holds 'two', which is not a number" '1,two,a\n3,4,b\n'
  expect_file 1 'line 2: column 1 is empty' '1,2,a\n,4,b\n'
  expect_file 1 'line 2: found 2 fields' '1,2,a\n3,4,\n'
  expect_file 1 "line 1: column 1 holds 'nan', which is not a finite" 'nan,a\n1,b\n'
  expect_file 1 "line 2: column 1 holds '1e39', which is not a finite" '1,a\n1e39,b\n'
  expect_file 1 "line 1: column 1 holds '1,5'.*decimal point" '1,5;2,5;a\n3,5;4,5;b\n'
  expect_file 1 'line 2: a quote is not closed' '1,a\n"2,b\n'
  expect_file 1 'line 1: column 1 has no name' ',x,kind\n0,5,a\n1,6,b\n'
  expect_file 1 'line 1: .*only one field' '1 2 a\n3 4 b\n'
  expect_file 1 'line 1: .*not UTF-8' '\xFF\xFE1\0,\0a\0'
  expect_file 1 'only 1 of the points differ' '1,a\n1,b\n'
  expect_file 1 'lower --clusters' '1,a\n'
  expect_file 1 'overflow' '1e30,a\n-1e30,b\n'
}

bad_command_lines() {
  expect 0 '^usage: kmeans' --help
  expect 2 "colour.*--help" --colour
  expect 2 "--clusters takes a whole number.*'0'" --clusters 0
  expect 2 "--clusters takes a whole number.*'3x'" --clusters 3x
  expect 2 "--device takes cpu, cuda or cuda:N, not 'tpu'" --device tpu
  expect 2 'expected one file' a.csv b.csv
}

"$case"
