#!/bin/bash
# Runs what x86.sh would, but in Bochs, which has the AVX-512 that qemu lacks.
#     tests/platforms/bochs.sh corei7_icelake_u -c 'print("hello")'
# The guest has only the files that the same command opens on the host, so that runs first.
# Paths must be absolute. The guest's output and errors both go to standard output.
source "$(dirname "$0")/setup.sh"

need bochs-bin "bochs, bochsbios, bochs-term and vgabios"
need xorriso xorriso
need strace strace
need cpio cpio
model=$1
shift

fetch_linux() (
    cd "$home"
    rm -rf boot ./*.deb
    package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends:/ { print $2 }')
    apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package"
    dpkg-deb --fsys-tarfile ./*.deb | tar x ./boot
    rm ./*.deb
)

make_initrd() {
    "$here/x86.sh" -c 'import os; print(os.environ["PYTHONPATH"])' >path
    local python=(/usr/bin/env -i "PYTHONPATH=$(<path)" "$root/.venv/bin/python" -S "$@")
    strace --follow-forks --successful-only --trace=%file --output=opened "${python[@]}" >/dev/null || true
    mkdir -p guest/tmp
    {
        cut -sd '"' -f 2 opened | grep ^/ | grep -Ev '^/(dev|proc|sys)/'
        printf '%s\n' /lib64/ld-linux-x86-64.so.2 /bin/sh /bin/stty /usr/bin/env
    } | sort -u | while read -r file; do
        [[ ! -f $file ]] || echo "$file"
    done | xargs -d '\n' cp --parents --dereference --preserve=timestamps --target-directory guest
    # `stty` waits for the serial port to drain. Linux resets the machine once this script ends.
    printf '#!/bin/sh\n%s\necho "status $?"\n/bin/stty sane\n' "${python[*]@Q}" >guest/init
    chmod +x guest/init
    (cd guest && find . | cpio --quiet --create --format newc) >disc/initrd
}

make_disc() {
    cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc ||
        fail "isolinux is missing" "install isolinux and syslinux-common"
    cp "$home"/boot/vmlinuz-* disc/linux
    local options=(
        initrd=initrd console=ttyS0,115200 loglevel=0 panic=-1 reboot=t
        # Bochs misdescribes these. The first three would make Linux turn AVX off, and the last hang.
        clearcpuid=xsaves,xsavec,pku,fsrm
        # These only save time.
        nokaslr mitigations=off cryptomgr.notests init_on_alloc=0 lsm=capability acpi=off pci=off
        initcall_blacklist=trace_eval_init,tracer_init_tracefs
    )
    echo "default linux ${options[*]}" >disc/isolinux.cfg
    xorriso -report_about sorry -as mkisofs -quiet -o disc.iso -b isolinux.bin -no-emul-boot \
        -boot-load-size 4 -boot-info-table disc 2>/dev/null
}

boot() {
    cat >bochsrc <<SETTINGS
cpu: model=$model, ips=50000000, reset_on_triple_fault=0
memory: guest=384, host=384
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
com1: enabled=1, mode=file, dev=serial
display_library: term
sound: driver=dummy
speaker: enabled=0
log: log
panic: action=fatal
SETTINGS
    echo continue >commands # Debian's Bochs starts in its debugger.
    # It ignores SIGTERM, and must not outlive this script.
    TERM=vt100 setpriv --pdeathsig KILL bochs-bin -q -f bochsrc -rc commands </dev/null &>console || true
}

once fetch_linux
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir disc
make_initrd "$@"
make_disc
boot
touch serial
tr -d '\r' <serial | sed '/^status [0-9]*$/d'
status=$(sed -n 's/^status \([0-9]*\)\r$/\1/p' serial)
[[ $status ]] || { tail log console >&2 && fail "the guest did not finish" "see Bochs's log above"; }
exit "$status"
