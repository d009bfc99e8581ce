# shellcheck shell=bash
# Finds or installs what ./dev needs. It is sourced at the top of the tree. Libraries and programs
# come from the distribution, or with no root from conda-forge; CUDA and ruff always come from there.
# Whatever conda-forge gives goes into .tools/.

# shellcheck source=tools/toolchain.sh
source tools/toolchain.sh

# What needs it, how to look for it, its name, its Debian or Ubuntu package, and its conda-forge one.
# Without the last, tools/toolchain.sh or compat/ has it, or the build does without.
readonly NEEDS='
build  program  cc                    build-essential
build  program  c++                   build-essential
build  program  meson                 meson               meson
build  program  ninja                 ninja-build         ninja
build  program  pkg-config            pkg-config          pkg-config
build  program  scdoc                 scdoc
build  library  jansson               libjansson-dev      jansson
build  library  libdw                 libdw-dev           elfutils
build  library  libelf                libelf-dev          elfutils
build  library  ncursesw              libncurses-dev      ncurses
build  library  vterm                 libvterm-dev        libvterm
build  library  zlib                  zlib1g-dev          zlib
build  header   libiberty/demangle.h  libiberty-dev
build  header   uthash.h              uthash-dev
build  header   xxhash.h              libxxhash-dev       xxhash
test   library  cmocka                libcmocka-dev       cmocka
test   program  tmux                  tmux                tmux
test   module   pytest                python3-pytest      pytest
test   module   jsonschema            python3-jsonschema  jsonschema
test   module   cmarkgfm              python3-cmarkgfm    cmarkgfm
test   module   PIL                   python3-pil         pillow
test   module   pyte                  python3-pyte        pyte
test   module   pip                   python3-pip         pip
test   program  git                   git                 git
browser program chromium              chromium
package program dpkg-shlibdeps        dpkg-dev
lint   program  python3               python3
lint   program  git                   git                 git
lint   program  clang-format          clang-format        clang-format=14
lint   program  clang-tidy            clang-tidy          clang-tools=14
lint   program  mypy                  mypy                mypy=1
lint   program  shellcheck            shellcheck          shellcheck=0.9
'
readonly TOOLS=$PWD/.tools
readonly CUDA_RELEASE=13.0 # unless the machine's toolkit or driver calls for another
readonly CUPTI_RELEASES=(12.6 12.8 12.9 13.1 13.2) # that the tests try, besides the toolkit's
readonly PYTHON_RELEASES=(3.10 3.11 3.12 3.13 3.14 3.13t 3.14t) # whose stacks are read
readonly RUFF_RELEASE=0.16

# The CUDA toolkit that `provide build` settled on; empty if there is none.
toolkit=

say() {
    echo "dev: $*" >&2
}

# The distribution installs modules for its own Python, so the first on PATH serves only if that one
# has no pytest, and this one lacks nothing.
test_python() {
    local imports

    imports=$(awk '$2 == "module" { print "import " $3 }' <<<"$NEEDS")
    if [[ -n ${WARPTOP_TOOLCHAIN:-} ]] ||
        { ! /usr/bin/python3 -c 'import pytest' && python3 -c "$imports"; } 2>/dev/null; then
        echo python3
    else
        echo /usr/bin/python3
    fi
}

have() {
    case $1 in
    program) command -v "$2" ;;
    library) pkg-config --exists "$2" ;;
    header) cc -E -x c - <<<"#include <$2>" ;;
    module) "$(test_python)" -c "import $2" ;;
    esac >/dev/null 2>&1
}

missing_packages() {
    local purpose kind name package

    while read -r purpose kind name package _; do
        if [[ -n $purpose && " $* " == *" $purpose "* ]] && ! have "$kind" "$name"; then
            echo "$package"
        fi
    done <<<"$NEEDS" | sort -u
}

conda_client() {
    command -v micromamba || command -v mamba || command -v conda
}

can_install_unasked() {
    have program apt-get && { ((EUID == 0)) || sudo -n true 2>/dev/null; }
}

# Whether libraries and programs are to come from conda-forge. Once they have, they go on doing so.
takes_conda() {
    [[ -f $TOOLS/rootless ]] && return 0
    [[ -n $(missing_packages "$@") && -n $(conda_client) ]] || return 1
    ! can_install_unasked
}

provide_packages() {
    local packages sudo=()

    mapfile -t packages < <(missing_packages "$@")
    ((${#packages[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    if ! have program apt-get || ! have program "${sudo[0]:-apt-get}"; then
        say "cannot install packages here: that takes apt-get, as root or through sudo."
        say "Install micromamba, which needs no root, or these (Debian's names): ${packages[*]}"
        exit 1
    fi
    say "installing ${packages[*]}"
    # One broken package source must not stop an install from the others.
    "${sudo[@]}" apt-get update -qq || true
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${packages[@]}"
}

# conda_install NAME PACKAGE...: makes the environment .tools/NAME, unless it has just those.
conda_install() {
    local prefix=$TOOLS/$1 client output
    shift

    [[ -f $prefix/complete && $(<"$prefix/complete") == "$*" ]] && return 0
    client=$(conda_client) || return 1
    say "installing $* from conda-forge into $prefix"
    rm -rf "$prefix"
    if ! output=$("$client" create -y -p "$prefix" --override-channels -c conda-forge "$@" 2>&1); then
        say "$client failed:"
        tail -n 30 <<<"$output" >&2
        return 1
    fi
    echo "$*" >"$prefix/complete"
}

# Only the named programs go on PATH: an environment also holds its own Python, tput and more.
expose() {
    local environment=$1 program
    shift

    mkdir -p "$TOOLS/bin"
    for program; do
        ln -sf "../$environment/bin/$program" "$TOOLS/bin/"
    done
}

# Prints the first toolkit that has nvcc and a CUPTI with PM sampling (CUDA 12.6 or later).
find_toolkit() {
    local nvcc root include

    for nvcc in ${CUDA_HOME:+"$CUDA_HOME/bin/nvcc"} "$(command -v nvcc)" /usr/local/cuda/bin/nvcc; do
        [[ -x $nvcc ]] || continue
        root=$(dirname "$(dirname "$(realpath "$nvcc")")")
        for include in "$root"/{include,extras/CUPTI/include,targets/*/include}; do
            if [[ -f $include/cupti_pmsampling.h ]]; then
                echo "$root"
                return
            fi
        done
    done
}

# CUPTI must not be newer than the driver.
driver_release() {
    local release

    release=$(nvidia-smi 2>/dev/null | sed -n 's/.*CUDA Version: *\([0-9.]*\).*/\1/p') || true
    echo "${release:-$CUDA_RELEASE}"
}

# NVTX is headers alone, which suit any toolkit, and conda-forge lacks them for CUDA 12.6.
provide_nvtx() {
    conda_install nvtx cuda-nvtx-dev &&
        ln -sfn "$TOOLS"/nvtx/targets/*/include/nvtx3 "$TOOLS"/cuda/targets/*/include/
}

provide_toolkit() {
    toolkit=$(find_toolkit)
    if [[ -n $toolkit ]]; then
        return
    elif conda_install cuda "cuda-version>=12.6,<=$(driver_release)" cuda-nvcc-impl \
        cuda-cudart-static cuda-cupti-dev cuda-nvdisasm cuda-cuobjdump && provide_nvtx; then
        toolkit=$TOOLS/cuda
        expose cuda nvdisasm cuobjdump
        export CUDA_HOME=$toolkit # where the collector looks for CUPTI
    else
        say "found no CUDA toolkit with CUPTI (12.6 or later), so only the viewer will be built."
        say "To profile, install one, or a conda client (micromamba, mamba, conda) to fetch it."
    fi
}

provide_disassembler() {
    local release=$CUDA_RELEASE

    if [[ -n $toolkit ]]; then
        release=$("$toolkit/bin/nvcc" --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p')
        # A conda toolkit shares its folder with unrelated programs; last on PATH, they hide none.
        PATH+=:$toolkit/bin
    fi
    have program nvdisasm && have program cuobjdump && return
    if conda_install binutils "cuda-nvdisasm=$release" "cuda-cuobjdump=$release"; then
        expose binutils nvdisasm cuobjdump
    else
        say "found no nvdisasm or cuobjdump, so warptop will not read machine code."
        say "Install them from the CUDA toolkit, or a conda client to fetch them."
    fi
}

# The oldest and the newest come with headers. Tests skip those that are missing.
provide_cupti_releases() {
    local release packages folders=

    [[ -n $toolkit && -z ${WARPTOP_TEST_CUPTIS:-} ]] || return 0
    for release in "${CUPTI_RELEASES[@]}"; do
        packages=("cuda-version=$release" cuda-cupti-dev) # which has libnvperf
        if [[ $release == "${CUPTI_RELEASES[0]}" || $release == "${CUPTI_RELEASES[-1]}" ]]; then
            packages+=(cuda-cudart-dev "cuda-crt-dev_$(conda_platform)")
        fi
        if conda_install "cupti-$release" "${packages[@]}"; then
            folders+=:$TOOLS/cupti-$release
        else
            say "could not fetch CUPTI $release from conda-forge, so its tests will skip."
        fi
    done
    export WARPTOP_TEST_CUPTIS=${folders#:}
}

provide_pythons() {
    local release specs folders=

    [[ -n $toolkit && -z ${WARPTOP_TEST_PYTHONS:-} ]] || return 0
    for release in "${PYTHON_RELEASES[@]}"; do
        specs=("python=${release%t}")
        [[ $release == *t ]] && specs+=(python-freethreading)
        if conda_install "python-$release" "${specs[@]}"; then
            folders+=:$TOOLS/python-$release
        else
            say "could not fetch Python $release from conda-forge, so its tests will skip."
        fi
    done
    export WARPTOP_TEST_PYTHONS=${folders#:}
}

conda_platform() {
    if [[ $(uname -m) == x86_64 ]]; then echo linux-64; else echo "linux-$(uname -m)"; fi
}

provide_ruff() {
    have program ruff && return
    if ! conda_install ruff "ruff=$RUFF_RELEASE"; then
        say "found no ruff. Install it (pipx install ruff), or a conda client to fetch it."
        exit 1
    fi
    expose ruff ruff
}

# Installing Debian's prometheus package would start its service, so one program is taken out of it.
provide_promtool() {
    local folder=$TOOLS/prometheus

    have program promtool && return
    if [[ -n ${WARPTOP_TOOLCHAIN:-} ]]; then
        say "conda-forge has no promtool, so the test that checks Prometheus output with it will skip."
        return
    fi
    say "taking promtool from the prometheus package, into $folder"
    rm -rf "$folder"
    mkdir -p "$folder/bin"
    if (cd "$folder" && download_package prometheus && dpkg -x prometheus_*.deb unpacked); then
        mv "$folder/unpacked/usr/bin/promtool" "$folder/bin/"
        rm -rf "$folder/unpacked" "$folder"/*.deb
        expose prometheus promtool
    else
        say "found no promtool, so the test that checks Prometheus output with it will skip."
    fi
}

# conda-forge has no Chromium, and Ubuntu's is a snap, which cannot read the tests' files.
provide_chromium() {
    have program chromium && return
    if grep -qsi ubuntu /etc/os-release || ! can_install_unasked || ! (provide_packages browser); then
        say "found no chromium, so the tests that open the HTML report will skip."
        say "Installing it takes Debian's package, and root."
    fi
}

# Into the current folder. A fresh image has no package lists yet.
download_package() {
    local sudo=()

    have program apt-get || return
    apt-get download -qq "$1" 2>/dev/null && return
    ((EUID == 0)) || sudo=(sudo -n)
    "${sudo[@]}" apt-get update -qq || true
    apt-get download -qq "$1"
}

# provide PURPOSE...: makes ready what is needed to build, test or lint.
provide() {
    export PATH=$PATH:$TOOLS/bin
    if takes_conda "$@"; then
        provide_toolchain
        touch "$TOOLS/rootless"
        if [[ " $* " =~ \ (test|lint)\  ]]; then
            provide_test_programs
        fi
    else
        provide_packages "$@"
    fi
    if [[ " $* " == *" build "* ]]; then
        provide_toolkit
        provide_disassembler
    fi
    if [[ " $* " == *" lint "* ]]; then
        provide_ruff
    fi
}
