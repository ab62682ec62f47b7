#!/bin/bash
# Make stand-ins for the two public base images, on a machine that can install packages but cannot
# pull images. It needs root, debootstrap and a Rust toolchain. Prints the settings that select them:
#
#     eval "$(docker/stand-in-bases.sh)"
set -euo pipefail

python_image=counterchain-stand-in:python
rust_image=counterchain-stand-in:rust

# Builds must reach the package registries in the way that this machine does.
copy_host_settings() {
    cp "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$root/etc/host-ca.crt"
    apt-config dump | grep -Ei '^Acquire::(Check-|https?::Proxy)' >"$root/etc/apt/apt.conf.d/host" || true
    settings=(--change "LABEL counterchain.stand-in=yes")
    settings+=(--change "ENV PATH=/usr/local/cargo/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
    for name in SSL_CERT_FILE PIP_CERT CARGO_HTTP_CAINFO; do
        settings+=(--change "ENV $name=/etc/host-ca.crt")
    done
    if [[ -v PIP_INDEX_URL ]]; then settings+=(--change "ENV PIP_INDEX_URL=$PIP_INDEX_URL"); fi
}

import_as() {
    chroot "$root" apt-get clean
    tar -C "$root" -c . | docker import "${settings[@]}" - "$1"
}

make_images() {
    root=$(mktemp -d)
    trap 'rm -rf --one-file-system "$root"' EXIT
    chmod 755 "$root"
    # A mount namespace of its own, so that an interrupted debootstrap leaves no /proc mounted.
    unshare --mount debootstrap --variant=minbase --include=python3-venv bookworm "$root" >/dev/null
    copy_host_settings

    # As in the public image: `python` and `pip` under /usr/local, and no compiler.
    chroot "$root" /usr/bin/python3 -m venv /usr/local
    import_as "$python_image"

    rm -r "${root:?}"/usr/local/*
    DEBIAN_FRONTEND=noninteractive chroot "$root" apt-get install -qqy -o Dpkg::Use-Pty=0 \
        --no-install-recommends gcc libc6-dev >/dev/null
    local toolchain cargo=$root/usr/local/cargo
    toolchain=$(rustc --print sysroot)
    mkdir -p "$cargo/bin" "$cargo/lib/rustlib"
    cp "$toolchain"/bin/{cargo,rustc} "$cargo/bin"
    cp -a "$toolchain"/lib/lib{LLVM,rustc_driver}* "$cargo/lib"
    tar -C "$toolchain/lib/rustlib" --exclude='llvm-*' --exclude='*_rt.*' -c "$(rustc --print host-tuple)" |
        tar -C "$cargo/lib/rustlib" -x
    import_as "$rust_image"
}

docker image inspect "$python_image" "$rust_image" &>/dev/null || make_images >&2
echo "export PYTHON_IMAGE=$python_image RUST_IMAGE=$rust_image"
