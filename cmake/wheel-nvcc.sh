#!/bin/bash
# The drop-in nvcc of a wheel, which cannot hold a symbolic link.
exec -a nvcc "$(dirname "$(readlink -f "$0")")/../../bin/kernel-budget" "$@"
