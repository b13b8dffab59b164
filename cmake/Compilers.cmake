# Languages, warnings, and which GPUs to build for.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# A build finds its libraries as an installation does: ours beside it, and the others where they are.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
list(PREPEND CMAKE_INSTALL_RPATH "$ORIGIN")

if(KJUDGE_CUDA)
  set(nvcc "${CMAKE_CUDA_COMPILER}")
  if(NOT nvcc)
    set(nvcc "$ENV{CUDACXX}")
  endif()
  if(NOT nvcc)
    # The toolkit's installer does not put it on PATH.
    find_program(KJUDGE_NVCC nvcc HINTS "$ENV{CUDA_HOME}/bin" PATHS /usr/local/cuda/bin)
    set(nvcc "${KJUDGE_NVCC}")
  endif()
  if(nvcc)
    execute_process(COMMAND "${nvcc}" --version OUTPUT_VARIABLE nvcc_says)
    if(nvcc_says MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
      set(KJUDGE_HAS_CUDA ON)
      set(CMAKE_CUDA_COMPILER "${nvcc}" CACHE FILEPATH "")
    endif()
  endif()
endif()

if(KJUDGE_HAS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # This machine's GPUs. Without any: the oldest that we support, whose PTX serves the later
    # ones, and Hopper.
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE capabilities RESULT_VARIABLE failed ERROR_QUIET)
    string(REPLACE "." "" capabilities "${capabilities}")
    string(REGEX MATCHALL "[0-9]+" CMAKE_CUDA_ARCHITECTURES "${capabilities}")
    list(REMOVE_DUPLICATES CMAKE_CUDA_ARCHITECTURES)
    if(failed OR NOT CMAKE_CUDA_ARCHITECTURES)
      set(CMAKE_CUDA_ARCHITECTURES 75 90)
    endif()
    # Hopper's tensor cores (wgmma) need 90a, whose code runs on no other GPU. Later GPUs compile
    # the PTX of plain 90.
    list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^90$" "90a-real;90-virtual")
  endif()
  # One runtime for the judge and every module, so that they share errors and streams.
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_EXTENSIONS OFF)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # which Debian 12's CMake does not know
  # The loader may not know of the toolkit, and another machine may keep it in the usual place.
  find_library(KJUDGE_CUDART cudart PATHS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH)
  if(KJUDGE_CUDART)
    cmake_path(GET KJUDGE_CUDART PARENT_PATH toolkit_libraries)
    cmake_path(NORMAL_PATH toolkit_libraries)
  endif()
  set(cuda_rpath ${toolkit_libraries} /usr/local/cuda/lib64)
  list(TRANSFORM cuda_rpath PREPEND "LINKER:-rpath,")
  message(STATUS "Building the cuda device for: ${CMAKE_CUDA_ARCHITECTURES}")
elseif(KJUDGE_CUDA AND NOT KJUDGE_CUDA STREQUAL "AUTO")
  message(FATAL_ERROR "KJUDGE_CUDA is on, but nvcc 12 or later was not found")
else()
  message(STATUS "Building the cpu device only: the cuda device needs nvcc 12 or later")
endif()

# The flags of our own code, which fetched dependencies do not get.
add_library(kjudge_flags INTERFACE)
target_include_directories(kjudge_flags INTERFACE "${PROJECT_SOURCE_DIR}/harness/include")
set(host_flags -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
  -fvisibility=hidden)
set(cuda_flags --extended-lambda -lineinfo -Xcompiler=-Wall,-Wextra,-fvisibility=hidden)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND host_flags -Wno-restrict -Wno-maybe-uninitialized)  # raised wrongly in std::string
endif()
if(KJUDGE_WERROR)
  list(APPEND host_flags -Werror)
  list(APPEND cuda_flags -Werror=all-warnings -Xcompiler=-Werror)
endif()
if(KJUDGE_SANITIZE)
  list(APPEND host_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    list(APPEND host_flags -Wno-pass-failed)  # no instrumented loop vectorises
  endif()
  target_compile_definitions(kjudge_flags INTERFACE KJUDGE_SANITIZE)
  # The checks' data would give a position-independent program a million relocations at each start.
  target_link_options(kjudge_flags INTERFACE -fsanitize=address,undefined
    $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
endif()
target_compile_options(kjudge_flags INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
target_link_options(kjudge_flags INTERFACE "$<$<LINK_LANGUAGE:CUDA>:${cuda_rpath}>")

# The sanitizer build is a second build of the same files. Most of its time would go to parsing
# headers, so each target of several files precompiles the common ones. The plain build does not,
# which is how a missing #include is found.
function(kjudge_precompile_harness)
  get_directory_property(targets DIRECTORY harness BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(LENGTH sources count)
    if(count LESS 4)
      continue()
    endif()
    target_precompile_headers(${target} PRIVATE "${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp")
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${PROJECT_SOURCE_DIR}/harness")
      get_property(own_options SOURCE "${source}" DIRECTORY harness PROPERTY COMPILE_OPTIONS)
      if(own_options)  # Clang refuses a header that was precompiled with other options
        set_property(SOURCE "${source}" DIRECTORY harness PROPERTY SKIP_PRECOMPILE_HEADERS ON)
      endif()
    endforeach()
  endforeach()
endfunction()

if(KJUDGE_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND NOT KJUDGE_HAS_CUDA)
  set(KJUDGE_PRECOMPILE ON)
  cmake_language(DEFER CALL kjudge_precompile_harness)
endif()
