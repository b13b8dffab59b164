# One test program. The folders mirror the source tree; submissions/ holds what the tests judge.

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp helpers.cpp)
add_executable(kjudge_tests ${sources})
target_include_directories(kjudge_tests PRIVATE . "${PROJECT_SOURCE_DIR}/kernels")
target_link_libraries(kjudge_tests PRIVATE kjudge_cli GTest::gtest_main OpenMP::OpenMP_CXX)
target_compile_options(kjudge_tests PRIVATE -O0)  # they build twice as fast, and only call
target_compile_definitions(kjudge_tests PRIVATE
  KJUDGE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" KJUDGE_BINARY_DIR="${PROJECT_BINARY_DIR}")
if(KJUDGE_PRECOMPILE)
  target_precompile_headers(kjudge_tests PRIVATE <random> <fmt/core.h> helpers.hpp)
endif()
add_dependencies(kjudge_tests kjudge)

add_library(kjudge_fake_nvml MODULE device/fake_nvml.cpp)
target_link_libraries(kjudge_fake_nvml PRIVATE kjudge_flags)
add_dependencies(kjudge_tests kjudge_fake_nvml)

include(GoogleTest)
gtest_discover_tests(kjudge_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 600)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_SOURCE_DIR}/labels.cmake")

# Each is a script of plain unittest, for the python3 on PATH. Those that import pairs.py take their
# device from KJUDGE_TEST_DEVICE, and run on both.
file(GLOB python_tests CONFIGURE_DEPENDS python/*_test.py)
set(labels_cpu python)
set(labels_cuda python gpu)
foreach(script IN LISTS python_tests)
  cmake_path(GET script STEM name)
  file(STRINGS "${script}" takes_a_device REGEX "^(from|import) pairs")
  foreach(device cpu cuda)
    if(device STREQUAL "cpu" OR takes_a_device)
      add_test(NAME Python.${name}/${device} COMMAND
        bash "${CMAKE_CURRENT_SOURCE_DIR}/run_python_test.sh" "${script}" ${device})
      set_tests_properties(Python.${name}/${device} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
        LABELS "${labels_${device}}" ENVIRONMENT "KJUDGE=$<TARGET_FILE:kjudge>")
    endif()
  endforeach()
  if(takes_a_device)
    set_tests_properties(Python.${name}/cuda PROPERTIES RESOURCE_GROUPS gpus:1)
  endif()
endforeach()

foreach(way prefix archive)
  add_test(NAME Install.WorksWhenMoved/${way} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/install/install_test.sh"
    ${way} "${CMAKE_COMMAND}" "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}" ${PROJECT_VERSION})
  set_tests_properties(Install.WorksWhenMoved/${way} PROPERTIES TIMEOUT 600 RESOURCE_LOCK install LABELS slow)
endforeach()

file(GLOB releases CONFIGURE_DEPENDS compatibility/*/flags.txt)
foreach(release IN LISTS releases)
  cmake_path(GET release PARENT_PATH release)
  cmake_path(GET release FILENAME commit)
  foreach(check record submission task_folder batch flags)
    add_test(NAME Compatibility.${commit}/${check} COMMAND
      bash "${CMAKE_CURRENT_SOURCE_DIR}/compatibility/compatibility_test.sh" $<TARGET_FILE:kjudge> "${release}" ${check})
  endforeach()
endforeach()

# kjudge compiles these itself when it judges them. This target is for the compiler's warnings and
# the linter, above all on machines with no GPU to judge the .cu files on.
add_library(kjudge_judged_sources OBJECT EXCLUDE_FROM_ALL)
foreach(device IN LISTS KJUDGE_DEVICES)
  set(extension ${extension_${device}})
  file(GLOB judged CONFIGURE_DEPENDS submissions/*/*.${extension} ../tasks/*/starter.${extension}
    ../examples/*/*.${extension})
  target_sources(kjudge_judged_sources PRIVATE ${judged})
endforeach()
target_link_libraries(kjudge_judged_sources PRIVATE kjudge_flags OpenMP::OpenMP_CXX)
target_include_directories(kjudge_judged_sources PRIVATE "${PROJECT_SOURCE_DIR}/kernels")
target_compile_definitions(kjudge_judged_sources PRIVATE PATH=kUsual)
set_property(SOURCE submissions/wrappers/loses_three_bits.cpp PROPERTY COMPILE_DEFINITIONS
  "KERNEL=\"${PROJECT_SOURCE_DIR}/baselines/cpu/elu_glu.cpp\"")
set_property(SOURCE submissions/wrappers/repeats_itself.cu PROPERTY COMPILE_DEFINITIONS
  "KERNEL=\"cuda/pairwise_distance.cu\"")
# The oldest GPU, so that the wrappers also build the paths that it takes.
set_target_properties(kjudge_judged_sources PROPERTIES CUDA_ARCHITECTURES 75-virtual)
