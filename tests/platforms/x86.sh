#!/bin/bash
# Runs this host's Python with the wheel from dist/: under qemu, if QEMU_CPU names a processor.
#     QEMU_CPU=Nehalem tests/platforms/x86.sh -m counterchain --help
source "$(dirname "$0")/setup.sh"

python=("$root/.venv/bin/python" -S) # Without `site`, .venv does not lead to the checkout.
if [[ -v QEMU_CPU ]]; then
    need qemu-x86_64 qemu-user
    python=(qemu-x86_64 "${python[@]}")
fi
find_wheel manylinux2014_x86_64

unpack_wheel() {
    rm -rf "${home:?}"
    pip_install "$home" --no-deps "$wheel"
}

once unpack_wheel "$wheel"
PYTHONPATH=$home:$(echo "$root"/.venv/lib/python*/site-packages) exec "${python[@]}" "$@"
