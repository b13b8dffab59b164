# A project that uses both targets of the installed package.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES C)

find_package(KernelJudge 999 QUIET)
if(KernelJudge_FOUND)
  message(FATAL_ERROR "A version that is not installed was found")
endif()
find_package(KernelJudge ${VERSION} EXACT REQUIRED)

file(CONFIGURE OUTPUT mine.c CONTENT [[
#include <kjudge.h>
kj_status kj_solve(const kj_call* call) { return call ? KJ_UNSUPPORTED : KJ_FAILED; }
]])
add_library(mine MODULE "${PROJECT_BINARY_DIR}/mine.c")
target_link_libraries(mine PRIVATE KernelJudge::headers)
add_custom_target(ask ALL COMMAND KernelJudge::kjudge --version VERBATIM)
