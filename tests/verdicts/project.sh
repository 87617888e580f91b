#!/bin/sh
# Usage: project.sh NAME
# Makes the project NAME in the current folder: the case NAME.cu, its drafted kernels and the right
# host code in NAME.rs. The flags that the case's first line names go into build.rs.
set -e
here=$(dirname "$0")
flags=$(sed -n '1s/.* needs \(\.flag.*\) in build\.rs.*/\1/p' "$here/$1.cu")
cuport new "$1" --kernels-only --from "$here/$1.cu"
cd "$1"
cp "$here/lib.rs" src/lib.rs
cp "$here/$1.rs" src/host.rs
if [ -n "$flags" ]; then
    sed -i "s/^\( *\)\.bind(/\1$flags\n&/" build.rs
fi
