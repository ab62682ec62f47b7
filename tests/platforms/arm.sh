#!/bin/bash
# Runs Arm's Python under qemu, with the wheel from dist/ installed.
#     tests/platforms/arm.sh -m counterchain --help
# Its `sys.executable` is a script that starts qemu, so subprocesses and virtual environments work.
source "$(dirname "$0")/setup.sh"

need qemu-aarch64 qemu-user
find_wheel manylinux2014_aarch64
python=$home/python/bin/python$python_version

make_arm() {
    conda_python linux-aarch64 sysroot_linux-aarch64 libstdcxx
    mv "$python" "$python.aarch64"
    cat >"$python" <<WRAPPER
#!/bin/sh
exec qemu-aarch64 -cpu neoverse-n1 -L "$home/python/aarch64-conda-linux-gnu/sysroot" \\
    -0 "\$0" "$python.aarch64" "\$@"
WRAPPER
    chmod +x "$python"
    local lib=$home/python/lib/python$python_version
    pip_install "$lib/site-packages" --platform=manylinux{2014,_2_{24..34}}_aarch64 --no-compile "$wheel"
    # Compiling is ten times slower under qemu. Only the papers and their plots need the rest.
    "$root/.venv/bin/python" -m compileall -qq -x '/(tests?|idlelib|lib2to3|fontTools|matplotlib|PIL)/' "$lib"
}

once make_arm "$wheel"
exec "$python" "$@"
