#!/bin/bash
# Whether the worker accepts connections. The engine starts a process for every check, which would
# disturb timings, and before Docker 25 it has only one interval. So that interval is short, for a
# quick start, and every check after the first success waits here.
#
# No line is blank and each ends in a comment, so that a copy saved with CRLF works too.
healthy=/run/counterchain/was-healthy #
if [[ -e $healthy ]]; then sleep 30; fi #
: </dev/tcp/127.0.0.1/7700 && : >"$healthy" #
