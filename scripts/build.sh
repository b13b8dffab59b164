#!/usr/bin/env bash
# scripts/build.sh [TARGET...] installs what is missing, and builds build/kjudge.
#
# KJUDGE_BUILD_DIR names another folder to build in, and KJUDGE_CMAKE_FLAGS adds options for CMake.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${KJUDGE_BUILD_DIR:-$root/build}
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

need_program "${CXX:-g++}" g++
need_program cmake cmake
command -v make >/dev/null || need_program ninja ninja-build
need_header fmt/core.h libfmt-dev
need_header nlohmann/json.hpp nlohmann-json3-dev
need_header simdjson.h libsimdjson-dev
need_header openssl/sha.h libssl-dev
need_header utf8proc.h libutf8proc-dev
need_header pugixml.hpp libpugixml-dev
need_header yaml-cpp/yaml.h libyaml-cpp-dev
need_header CLI/CLI.hpp libcli11-dev
need_header benchmark/benchmark.h libbenchmark-dev
need_header gtest/gtest.h libgtest-dev
install_missing || echo "Going on; CMake will try to fetch any library that is missing." >&2

read -ra flags <<<"${KJUDGE_CMAKE_FLAGS:-}"
if [[ ! -e $build/CMakeCache.txt ]] && command -v ninja >/dev/null; then
  flags+=(-G Ninja)
fi
# Until the cuda device has been built, look again for a toolkit that was installed since.
if ((${#flags[@]} > 0)) || [[ ! -e $build/lib/kjudge/libkjudge_cuda.so ]]; then
  cmake -S "$root" -B "$build" "${flags[@]}" >&2
fi
cmake --build "$build" --parallel "$(nproc)" --target "${@:-kjudge}" >&2
