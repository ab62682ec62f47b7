#!/bin/bash
# Run a command (by default, a shell) on a private LAN of bare hosts: lab1, lab2 and so on.
#
#     [HOSTS=8] [LINK=100mbit] tests/system/lan.sh [COMMAND...]
#
# Each host has its own address, processes and home folder, a real sshd and the system's Python, but
# no Rust and no internet. `ssh lab1` works, and so does `ssh first`, which is only an alias in ssh's
# configuration. $LAN/share is open to all of them. LINK shapes the command's link in both
# directions. It all lives in namespaces that vanish with the command. Needs root.
set -euo pipefail

if [[ $$ != 1 ]]; then
    exec unshare --net --mount --pid --mount-proc --fork --kill-child "$0" "$@"
fi

subnet=10.77.0
export LAN=/run/lan

# Replace a system file, for this LAN alone, with standard input.
overlay() {
    cat >"$LAN/${1##*/}"
    mount --bind "$LAN/${1##*/}" "$1"
}

plug_in() { # NAME NUMBER [ARGUMENTS FOR ip, TO REACH ITS NAMESPACE]
    ip -n switch link set "$1" master bridge up
    ip "${@:3}" address add "$subnet.$2/24" dev eth0
    ip "${@:3}" link set eth0 up
    ip "${@:3}" link set lo up
}

start_host() {
    ip netns add "lab$1"
    ip -n "lab$1" link add eth0 type veth peer name "lab$1" netns switch
    plug_in "lab$1" "$1" -n "lab$1"
    install -d -o 4242 "$LAN/homes/lab$1"
    ip netns exec "lab$1" unshare --uts --pid --mount-proc --fork sh -c "
        hostname lab$1 && mount --bind $LAN/homes/lab$1 $LAN/home &&
        exec /usr/sbin/sshd -D -f $LAN/sshd_config -E $LAN/lab$1.log" </dev/null &
}

mount -t tmpfs -o mode=755 tmpfs /run
mkdir -p /run/sshd "$LAN/home"
install -d -m 1777 "$LAN/share"
ssh-keygen -q -t ed25519 -N "" -f "$LAN/host_key"
ssh-keygen -q -t ed25519 -N "" -f "$LAN/user_key"
echo "* $(cat "$LAN/host_key.pub")" >"$LAN/known_hosts"
numbers=$(seq "${HOSTS:-8}")

{ cat /etc/passwd && echo "lab:*:4242:4242::$LAN/home:/bin/bash"; } | overlay /etc/passwd
{ echo "127.0.0.1 localhost" && for n in $numbers; do echo "$subnet.$n lab$n"; done; } |
    overlay /etc/hosts
overlay /etc/ssh/ssh_config <<END
Host first
    HostName lab1
Host *
    User lab
    IdentityFile $LAN/user_key
    UserKnownHostsFile $LAN/known_hosts
    KexAlgorithms curve25519-sha256
END
cat >"$LAN/sshd_config" <<END
HostKey $LAN/host_key
AuthorizedKeysFile $LAN/user_key.pub
AllowUsers lab
PidFile none
SetEnv PATH=$LAN/home/bin:/usr/bin:/bin
END

ip netns add switch
ip -n switch link add bridge up type bridge
ip link add eth0 type veth peer name coordinator netns switch
plug_in coordinator 254
if [[ -n ${LINK:-} ]]; then
    tc qdisc add dev eth0 root tbf rate "$LINK" burst 32k latency 500ms
    tc -n switch qdisc add dev coordinator root tbf rate "$LINK" burst 32k latency 500ms
fi
for n in $numbers; do start_host "$n"; done
for n in $numbers; do
    timeout 60 sh -c "until grep -qs listening $LAN/lab$n.log; do sleep 0.1; done"
done

# Not exec: the first process of a namespace ignores Ctrl-C.
"${@:-bash}"
