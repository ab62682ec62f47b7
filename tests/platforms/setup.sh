# What the scripts in this folder share. Each makes its machine in $home on first use.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
home=$root/build/platforms/$(basename "$0" .sh)
python_version=3.11 # The oldest that is supported.

fail() { # PROBLEM HINT
    printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
    exit 1
}

need() { # PROGRAM PACKAGE
    command -v "$1" >/dev/null || fail "$1 is missing" "install $2"
}

find_wheel() { # PATTERN: sets $wheel.
    local found=("$root"/dist/counterchain-*$1*.whl)
    wheel=${found[0]}
    [[ -f $wheel && ${#found[@]} == 1 ]] ||
        fail "dist/ does not hold exactly one wheel for $1" "run: make wheels"
}

# Runs the function STEP, unless it has already succeeded with these scripts, pins and FILES.
once() { # STEP [FILE...]
    local stamp=$home.$1 inputs
    inputs=$(cat "$0" "$here/setup.sh" "$root/constraints.txt" "${@:2}" | cksum)
    mkdir -p "$home"
    {
        flock 9
        if [[ ! -f $stamp || $(<"$stamp") != "$inputs" ]]; then
            rm -f "$stamp"
            "$1" </dev/null >&2 9>&-
            echo "$inputs" >"$stamp"
        fi
    } 9>"$home.lock"
}

conda_python() { # PLATFORM [PACKAGE...]: makes $home/python.
    need micromamba "it from conda-forge"
    rm -rf "$home/python"
    MAMBA_ADD_PIP_AS_PYTHON_DEPENDENCY=false micromamba create --quiet --yes --channel conda-forge \
        --prefix "$home/python" --platform "$1" "python=$python_version" "${@:2}"
}

# Installs wheels that were built for another machine.
pip_install() { # FOLDER ARGUMENT...
    "$root/.venv/bin/pip" install --quiet --root-user-action ignore --no-warn-conflicts \
        --constraint "$root/constraints.txt" --only-binary :all: \
        --python-version "$python_version" --upgrade --target "$@"
}
