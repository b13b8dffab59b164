# Each folder under tasks/ is a built-in task. This makes lib/kjudge/tasks/NAME of it: a task folder
# like an organiser's, with its config and its starters, and with its modules prebuilt.

file(GLOB contracts CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tasks/*/task.json")

set(KJUDGE_DEVICES cpu)
if(KJUDGE_HAS_CUDA)
  list(APPEND KJUDGE_DEVICES cuda)
endif()
set(extension_cpu cpp)
set(extension_cuda cu)

add_custom_target(kjudge_modules)

# `source` is relative to the project's root, but for a reference.
function(kjudge_add_module device task role source)
  set(target "${device}_${task}_${role}")
  set(prebuilt "${KJUDGE_HOME}/tasks/${task}/prebuilt/${device}")
  add_library(${target} MODULE "${source}")
  add_dependencies(kjudge_modules ${target})
  target_link_libraries(${target} PRIVATE kjudge_flags)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/kernels")
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${role} LIBRARY_OUTPUT_DIRECTORY "${prebuilt}")
  if(device STREQUAL "cpu")
    set(language CXX)
    target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX)
    # Neither changes a result. They let loops with a branch or a square root vectorise.
    target_compile_options(${target} PRIVATE -fno-trapping-math -fno-math-errno)
  else()
    set(language CUDA)
  endif()
  if(role STREQUAL "reference")
    return()
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=-v>")
  set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER
    bash "${PROJECT_SOURCE_DIR}/cmake/compile_module.sh"
    "${prebuilt}/${role}.log" "${PROJECT_SOURCE_DIR}" "${source}"
    "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}"
    ${CMAKE_${language}_COMPILER_LAUNCHER})
endfunction()

file(GLOB headers CONFIGURE_DEPENDS harness/include/*.h)
foreach(header IN LISTS headers)
  cmake_path(GET header FILENAME name)
  configure_file("${header}" "${KJUDGE_HOME}/include/${name}" COPYONLY)
endforeach()
file(GLOB page_files CONFIGURE_DEPENDS harness/report/leaderboard/page/*)
foreach(file IN LISTS page_files)
  cmake_path(GET file FILENAME name)
  configure_file("${file}" "${KJUDGE_HOME}/page/${name}" COPYONLY)
endforeach()
file(GLOB_RECURSE adapter CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/harness" "harness/python/*.py")
foreach(file IN LISTS adapter)
  configure_file("harness/${file}" "${KJUDGE_HOME}/${file}" COPYONLY)
endforeach()

foreach(contract IN LISTS contracts)
  cmake_path(GET contract PARENT_PATH folder)
  cmake_path(GET folder FILENAME task)
  set(home "${KJUDGE_HOME}/tasks/${task}")
  configure_file("${contract}" "${home}/task.json" COPYONLY)
  configure_file("${folder}/peer.py" "${home}/peer.py" COPYONLY)
  configure_file("configs/${task}.json" "${home}/config.json" COPYONLY)

  # `kjudge new` starts from the baseline, unless the task has a starter that builds faster.
  foreach(device cpu cuda)
    set(starter "${folder}/starter.${extension_${device}}")
    if(NOT EXISTS "${starter}")
      set(starter "baselines/${device}/${task}.${extension_${device}}")
    endif()
    configure_file("${starter}" "${home}/starter.${extension_${device}}" COPYONLY)
  endforeach()

  set(reference_cpu "${folder}/reference.cpp")
  set(reference_cuda "${PROJECT_BINARY_DIR}/generated/${task}_reference.cu")
  file(CONFIGURE OUTPUT "${reference_cuda}" CONTENT "#include \"${folder}/reference.cpp\"\n")
  foreach(device IN LISTS KJUDGE_DEVICES)
    set(file "${device}/${task}.${extension_${device}}")
    kjudge_add_module(${device} ${task} reference "${reference_${device}}")
    kjudge_add_module(${device} ${task} baseline "baselines/${file}")
    kjudge_add_module(${device} ${task} optimized "kernels/${file}")
  endforeach()
endforeach()
