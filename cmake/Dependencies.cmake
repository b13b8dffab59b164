# Installed packages are used where they exist. Otherwise a pinned release is fetched.

include(FetchContent)

macro(kjudge_fetch package repository tag)
  message(STATUS "${package} is not installed; fetching ${tag}")
  FetchContent_Declare(${package} GIT_REPOSITORY "https://github.com/${repository}.git"
                       GIT_TAG ${tag} GIT_SHALLOW ON SYSTEM)
  FetchContent_MakeAvailable(${package})
  # This keeps the package's own files out of our installation.
  FetchContent_GetProperties(${package} SOURCE_DIR fetched)
  set_property(DIRECTORY "${fetched}" PROPERTY EXCLUDE_FROM_ALL ON)
endmacro()

macro(kjudge_require package least_version repository tag)
  # Not beside the programs on PATH: a conda environment there has libraries of its own.
  find_package(${package} CONFIG QUIET NO_SYSTEM_ENVIRONMENT_PATH)
  if(NOT ${package}_FOUND)
    kjudge_fetch(${package} ${repository} ${tag})
  elseif(${package}_VERSION VERSION_LESS ${least_version})
    message(FATAL_ERROR "${package} ${${package}_VERSION} is older than ${least_version}. To fetch "
                        "${tag} in its place, add -DCMAKE_DISABLE_FIND_PACKAGE_${package}=ON")
  endif()
endmacro()

set(BUILD_SHARED_LIBS OFF)  # what is fetched is not installed, so it is linked in
set(BENCHMARK_ENABLE_TESTING OFF)
set(BENCHMARK_ENABLE_INSTALL OFF)
set(YAML_CPP_BUILD_TOOLS OFF)
set(BUILD_GMOCK OFF)
set(INSTALL_GTEST OFF)

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
kjudge_require(fmt 9 fmtlib/fmt 10.2.1)
kjudge_require(nlohmann_json 3.11 nlohmann/json v3.11.3)
kjudge_require(simdjson 3 simdjson/simdjson v3.10.1)
kjudge_require(pugixml 1.12 zeux/pugixml v1.14)
kjudge_require(yaml-cpp 0.7 jbeder/yaml-cpp 0.8.0)
kjudge_require(CLI11 2.1 CLIUtils/CLI11 v2.4.2)
kjudge_require(benchmark 1.7 google/benchmark v1.8.5)
if(KJUDGE_TESTS)
  kjudge_require(GTest 1.12 google/googletest v1.15.2)
endif()

# Debian's utf8proc has no CMake package, and its pkg-config file names /usr wherever it lies.
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h NO_SYSTEM_ENVIRONMENT_PATH)
find_library(UTF8PROC_LIBRARY utf8proc NO_SYSTEM_ENVIRONMENT_PATH)
if(UTF8PROC_INCLUDE_DIR AND UTF8PROC_LIBRARY)
  add_library(utf8proc UNKNOWN IMPORTED)
  set_target_properties(utf8proc PROPERTIES IMPORTED_LOCATION "${UTF8PROC_LIBRARY}"
                        INTERFACE_INCLUDE_DIRECTORIES "${UTF8PROC_INCLUDE_DIR}")
else()
  kjudge_fetch(utf8proc JuliaStrings/utf8proc v2.9.0)
endif()

# A worker runs inside Python, which may bring a newer libcrypto.so.3. If ours were loaded first,
# that Python's `import ssl` would fail. So the static library is preferred, and its symbols hidden.
find_library(OPENSSL_CRYPTO_LIBRARY NAMES libcrypto.a crypto NAMES_PER_DIR NO_SYSTEM_ENVIRONMENT_PATH)
find_package(OpenSSL 1.1.1 REQUIRED COMPONENTS Crypto)
target_link_options(OpenSSL::Crypto INTERFACE "LINKER:--exclude-libs,libcrypto.a")
