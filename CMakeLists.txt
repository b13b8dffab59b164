cmake_minimum_required(VERSION 3.25)
project(KernelJudge VERSION 0.1.0 LANGUAGES CXX)

set(KJUDGE_CUDA AUTO CACHE STRING "Build the cuda device: AUTO, ON or OFF")
option(KJUDGE_TESTS "Build the tests" ON)
option(KJUDGE_WERROR "Treat warnings as errors" OFF)
option(KJUDGE_SANITIZE "Build the host code with ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Compilers.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Home.cmake)
include(cmake/Tasks.cmake)
add_subdirectory(harness)
include(cmake/Install.cmake)

if(KJUDGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
