#!/bin/bash
# Builds the sdist, and from it a wheel for each platform named (by default, all four), into dist/.
# It runs on Linux x86-64, with the tools that tools.sh fetches.
set -euo pipefail
cd "$(dirname "$0")/.."

# Each platform's target for Rust, and for zig, which compiles the C and links.
declare -A targets=(
    [manylinux2014_x86_64]="x86_64-unknown-linux-gnu.2.17 x86_64-linux-gnu.2.17"
    [manylinux2014_aarch64]="aarch64-unknown-linux-gnu.2.17 aarch64-linux-gnu.2.17"
    [macosx_11_0_arm64]="aarch64-apple-darwin aarch64-macos.11.0"
    [win_amd64]="x86_64-pc-windows-gnu x86_64-windows-gnu"
)
(($#)) || set -- "${!targets[@]}"

root=$PWD
source=$root/build/wheels/source
export PATH=$root/build/tools/rust/bin:$root/build/tools/venv/bin:$PATH
export CARGO_TARGET_DIR=$root/build/wheels/target CARGO_PROFILE_RELEASE_STRIP=symbols
CARGO_ZIGBUILD_ZIG_COMMAND=$(echo "$root"/build/tools/venv/lib/*/site-packages/ziglang/zig)
export CARGO_ZIGBUILD_ZIG_COMMAND # Directly, or each file would start a Python.
export AWS_LC_SYS_CC=$root/release/cc.sh AWS_LC_SYS_NO_JITTER_ENTROPY=1
export PYO3_BUILD_EXTENSION_MODULE=1 PYO3_NO_PYTHON=1 MACOSX_DEPLOYMENT_TARGET=11.0

quietly() {
    local said
    said=$("$@" 2>&1) || { echo "$said" >&2 && return 1; }
}

# From the files that git tracks, so that no key or stray file in the checkout is packed.
make_sdist() {
    rm -rf "$source" dist/counterchain-*.tar.gz
    mkdir -p "$source"
    git ls-files -z | tar --null --files-from - -c | tar -C "$source" -x
    quietly python -m build --no-isolation --sdist --outdir dist "$source"
    find "$source" -mindepth 1 -delete
    tar -xf dist/counterchain-*.tar.gz --strip-components 1 -C "$source"
}

# The wheels hold these crates' compiled code. setuptools packs any file named LICENSE*.
collect_licences() {
    quietly cargo vendor --locked --manifest-path kernels/Cargo.toml build/wheels/crates
    (cd build/wheels/crates && tail -n +1 -- */LICENSE*) >"$source/LICENSE-CRATES"
}

make_extension() { # PLATFORM FOLDER
    local rust zig options=() name=_native.abi3.so
    read -r rust zig <<<"${targets[$1]}"
    case $1 in
    macos*) options=(-- -Clink-arg=-undefined -Clink-arg=dynamic_lookup
        "-Clink-arg=-Wl,-install_name,@rpath/$name") ;;
    # conda-forge has Rust's library only for MSVC, whose SDK is not free to fetch.
    win*) options=("-Zbuild-std=std,panic_unwind") name=_native.pyd && local -x RUSTC_BOOTSTRAP=1 ;;
    esac
    # Paths in panic messages should not name the builder's folders.
    ZIG_TARGET=$zig RUSTFLAGS="--remap-path-prefix=$HOME=~ --remap-path-prefix=$root=." \
        quietly cargo-zigbuild rustc --locked --release --manifest-path "$source/kernels/Cargo.toml" \
        --lib --crate-type cdylib --features python --target "$rust" "${options[@]}"
    find "$CARGO_TARGET_DIR/${rust%%.*}/release" -maxdepth 1 -regex '.*_native\.\(so\|dylib\|dll\)' \
        -exec cp {} "$2/$name" ';'
}

make_wheel() ( # PLATFORM
    cd "$source"
    rm -rf build "$root"/dist/counterchain-*"$1".whl
    quietly python setup.py build_py
    make_extension "$1" build/lib*/counterchain/common
    quietly python setup.py bdist_wheel --skip-build --plat-name "$1" --dist-dir "$root/dist"
)

for platform; do
    [[ -v targets[$platform] ]] ||
        { printf 'error: no wheel is built for %s\nhint: choose from %s\n' "$platform" "${!targets[*]}" >&2 && exit 2; }
done
make_sdist
collect_licences
for platform; do
    echo "Building the wheel for $platform"
    make_wheel "$platform"
done
ls dist
