#!/bin/sh
# Bazel starts a test inside its runfiles; started by hand, they lie beside this file.
runfiles=
[ -d "$0.runfiles" ] && runfiles=$0.runfiles/@WORKSPACE@/
@PRELUDE@
exec @COMMAND@ "$@"
