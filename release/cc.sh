#!/bin/bash
# Compiles one file of AWS-LC for $ZIG_TARGET, in a third of the time that zig alone would take.
shopt -s extglob
source=${*: -1}
case $source in
*/asn1/a_object.c | */asn1/posix_time.c) ;;
# The kernels call nothing here, so the linker would drop it. If they ever do, the Windows
# extension fails to link.
*/aws-lc/crypto/@(asn1|hpke|hrss|ocsp|pem|pkcs7|pkcs8|spake25519|trust_token|x509)/*.c)
    set -- "${@:1:$#-1}" -x c /dev/null
    ;;
esac
# windows.h would read every x86 intrinsic there is, and needs only SSE2.
[[ $ZIG_TARGET == *windows* && $source == *.c ]] && set -- -D__X86INTRIN_H -include emmintrin.h "$@"
exec cargo-zigbuild zig cc -- -g0 -fno-sanitize=all -target "$ZIG_TARGET" "$@"
