#!/bin/bash
# Runs Windows' Python under Wine, with the wheel from dist/ and pytest installed.
#     tests/platforms/wine.sh -m counterchain --help
# The host's / is the drive Z:, so absolute paths work as they are.
source "$(dirname "$0")/setup.sh"

PATH=$PATH:/usr/lib/wine
need wine64 wine64
find_wheel win_amd64

export WINEPREFIX=$home/prefix WINEDEBUG=-all
# No dialogues that offer Mono and Gecko. NumPy needs functions that Wine's C library lacks.
export WINEDLLOVERRIDES='mscoree,mshtml=;ucrtbase=n,b'
export WINEPATH="Z:$home/python/Library/bin;Z:$home/python/Scripts"
python=(wine64 "$home/python/python.exe")

# Python cannot start if Wine hands it one of the host's regular files as a standard stream.
[[ ! -f /dev/stdin ]] || exec < <(cat)
[[ ! -f /dev/stdout ]] || exec > >(cat)
[[ ! -f /dev/stderr ]] || exec 2> >(cat >&2)

make_windows() {
    local zig=$root/build/tools/venv/bin/python-zig
    [[ -x $zig ]] || fail "$zig is missing" "run: make wheels"
    conda_python win-64
    "$zig" cc -target x86_64-windows-gnu -shared -nostdlib \
        -o "$home/python/bcryptprimitives.dll" "$here/process_prng.c" -ladvapi32
    # The host's pip is the quicker, but leaves out what is needed only on Windows.
    pip_install "$home/python/Lib/site-packages" --platform win_amd64 --no-compile \
        "$wheel" colorama hypothesis pytest pytest-timeout
    # Windows' own pip judges the wheel's tags, and makes counterchain.exe.
    PYTHONPATH=$(echo "$home"/python/Lib/ensurepip/_bundled/pip-*.whl) "${python[@]}" -m pip install \
        --quiet --isolated --no-index --no-compile --no-deps --force-reinstall "$wheel"
}

once make_windows "$wheel" "$here/process_prng.c"
exec "${python[@]}" "$@"
