# shellcheck shell=bash
# conda-forge's compilers, libraries and test programs, for a user with no root and for the archive
# and the wheel. tools/provide.sh sources it.

# From now on this shell builds for glibc 2.28, and sees none of the distribution's libraries.
provide_toolchain() {
    local prefix=$TOOLS/toolchain packages

    mapfile -t packages < <(conda_packages toolchain)
    # 13 is the newest GCC that CUDA 12.6 takes. libdw's pkg-config file needs liblzma's.
    conda_install toolchain gcc=13 gxx=13 binutils "sysroot_$(conda_platform)=2.28" python=3.12 \
        ncurses=6.6 liblzma-devel patchelf wheel "${packages[@]}" || lack_conda
    export WARPTOP_TOOLCHAIN=$prefix PATH=$prefix/bin:$PATH
    export CC=$prefix/bin/gcc CXX=$prefix/bin/g++
    export PKG_CONFIG=$prefix/bin/pkg-config.bin PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
    # GCC knows the first two folders, but clang-tidy has only the command line to go by.
    printf -v CFLAGS -- '--sysroot=%q -idirafter%q -idirafter%q' \
        "$(realpath "$("$CC" -print-sysroot)")" "$prefix/include" "$PWD/compat"
    export CFLAGS
    # Those of an active conda environment, or of a cluster's modules.
    unset CPPFLAGS CXXFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH
    unset PKG_CONFIG_PATH NVCC_PREPEND_FLAGS NVCC_CCBIN
}

provide_test_programs() {
    local packages

    mapfile -t packages < <(conda_packages tests)
    # clang-tidy needs the compiler's own headers, which are in clang-14.
    conda_install tests python=3.12 clang-14 "${packages[@]}" || lack_conda
    # Its Python has the modules, but the toolchain's compiler must stay first.
    mkdir -p "$TOOLS/tests/first"
    ln -sf ../bin/python3 "$TOOLS/tests/first/"
    export PATH=$TOOLS/tests/first:$TOOLS/toolchain/bin:$TOOLS/tests/bin:$PATH
}

# conda_packages toolchain|tests: the packages of NEEDS for that environment.
conda_packages() {
    awk -v wanted="$1" 'NF == 5 && ($1 == "build" || $2 == "library" ? "toolchain" : "tests") == wanted {
        print $5
    }' <<<"$NEEDS" | sort -u
}

lack_conda() {
    say "this takes packages from conda-forge, through micromamba, mamba or conda."
    exit 1
}
