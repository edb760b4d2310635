# shellcheck shell=sh disable=SC2034
# The packages that stackview needs, by their Debian names. Sourced by scripts that have set $top.

log=${top:?}/build/bootstrap.log

BUILD_PACKAGES="gcc libc6-dev make autoconf automake pkg-config libdw-dev libelf-dev libsqlite3-dev
    libncurses-dev libzstd-dev zlib1g-dev libdeflate-dev liblzma-dev libcapstone-dev libxxhash-dev
    libiberty-dev libarchive-dev libpcre2-dev libmd-dev libtraceevent-dev libbz2-dev liblz4-dev
    nettle-dev libprotobuf-c-dev protobuf-c-compiler"
TEST_PACKAGES="libcmocka-dev python3-pytest python3-pytest-xdist python3-pyte python3-jsonschema"

perf_package() {
    if perf --version >/dev/null 2>&1; then
        return
    elif grep -qsi '^ID.*ubuntu' /etc/os-release; then
        echo "linux-tools-$(uname -r)"
    else
        echo linux-perf
    fi
}

# Debian 12's rustc is too old for the tests, so they take the one that it has for web browsers.
is_debian_12() {
    grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release
}

# What the end-to-end tests build, record and compare with. A toolchain from elsewhere will do.
# Ask after $BUILD_PACKAGES are installed: older binutils bring gold with them.
test_tool_packages() {
    echo "g++ clang lld mold llvm binutils elfutils dwz debuginfod libc6-dbg sqlite3 tmux xz-utils
        zsh fish groff-base g++-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
        librust-tokio-dev librust-futures-dev zip bzip2 zstd ncurses-term musl-tools
        libjemalloc2 libmimalloc-dev libtcmalloc-minimal4"
    perf_package
    if is_debian_12 && ! has_package rustc; then web=-web; else web=; fi
    for pair in rustc:rustc$web cargo:cargo$web go:golang-go node:nodejs \
        javac:default-jdk-headless ld.gold:binutils-gold; do
        command -v "${pair%:*}" >/dev/null || echo "${pair#*:}"
    done
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# Without dpkg, a package counts as present if its library, header or program is.
probe_package() {
    case $1 in
    libc6-dev | libc6-dbg) true ;;
    libbz2-dev | liblz4-dev | nettle-dev) true ;; # only the static libarchive needs them
    libdw-dev | libelf-dev | libzstd-dev | libdeflate-dev | liblzma-dev | libxxhash-dev)
        pkg-config --exists "${1%-dev}"
        ;;
    libarchive-dev | libmd-dev | libtraceevent-dev | libprotobuf-c-dev)
        pkg-config --exists "${1%-dev}"
        ;;
    protobuf-c-compiler) command -v protoc-c ;;
    libpcre2-dev) pkg-config --exists libpcre2-8 ;;
    libsqlite3-dev | libcapstone-dev | libcmocka-dev)
        pkg-config --exists "$(echo "${1%-dev}" | cut -c4-)"
        ;;
    libncurses-dev) pkg-config --exists ncursesw ;;
    zlib1g-dev) pkg-config --exists zlib ;;
    libiberty-dev) [ "$(cc -print-file-name=libiberty.a)" != libiberty.a ] ;;
    python3-*) python3 -c "import ${1##*-}" ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

has_package() {
    if command -v apt-get >/dev/null; then
        # Debian 13 renamed some libraries for their 64-bit time_t.
        case $(dpkg-query -W -f '${Status};' "$1" "${1}t64" 2>/dev/null) in
        *" installed;"*) true ;;
        *) false ;;
        esac
    else
        probe_package "$1"
    fi
}

# Runs a command under one line: step TITLE PROGRESS COMMAND... Its output goes to $log, and is shown
# only if it fails. PROGRESS is a command that makes a few words of that output.
step() {
    title=$1 progress=$2
    shift 2
    mkdir -p "${log%/*}"
    started=$(date +%s)
    printf 'bootstrap: %s ' "$title" >&2
    : >"$log"
    if [ -t 2 ]; then
        while sleep 0.5 && kill -0 $$ 2>/dev/null; do
            printf '\r\033[Kbootstrap: %s %s' "$title" "$($progress <"$log")" >&2
        done &
        watcher=$!
    fi
    outcome="done"
    "$@" >"$log" 2>&1 </dev/null || outcome=failed
    if [ -t 2 ]; then
        kill "$watcher"
        wait "$watcher" 2>/dev/null || true
        printf '\r\033[Kbootstrap: %s ' "$title" >&2
    fi
    echo "$outcome in $(($(date +%s) - started)) s" >&2
    [ "$outcome" = "done" ] || { cat "$log" >&2 && false; }
}

seconds_so_far() {
    echo "$(($(date +%s) - started)) s"
}

packages_so_far() {
    awk '/^Get:/ { got++ } /^Unpacking/ { unpacked++ } /^Setting up/ { ready++ }
        END { printf "%d fetched, %d unpacked, %d set up", got, unpacked, ready }'
}

apt_install() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "$@"
}

# One package that this release lacks must not cost the others.
install_packages() {
    as_root apt-get update -q || true
    apt_install "$@" && return
    for package; do
        shift
        apt_install --simulate "$package" >/dev/null && set -- "$@" "$package"
    done
    apt_install "$@"
}

missing_packages() {
    for package in $1; do
        has_package "$package" || printf ' %s' "$package"
    done
}

# Installs those of a list of packages that are missing, or fails and names them.
need_packages() {
    missing=$(missing_packages "$1")
    [ -n "$missing" ] || return 0
    # shellcheck disable=SC2086 # a list of words
    if command -v apt-get >/dev/null && as_root true; then
        count=$(echo $missing | wc -w)
        [ "$count" -eq 1 ] && what=${missing# } || what="$count packages"
        step "installing $what..." packages_so_far install_packages $missing || true
        missing=$(missing_packages "$1")
        [ -n "$missing" ] || return 0
    fi
    echo "bootstrap: please install these, or what your system calls them" \
        "(see docs/installing.md):$missing" >&2
    return 1
}
