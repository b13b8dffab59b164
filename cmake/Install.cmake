# The installation, its CMake package and its archive. The folders are the same on every system,
# never lib64, since bin/kjudge looks for the rest of itself in ../lib/kjudge.

# CMake would make these under the installer's umask. Those that exist stay as they are.
install(CODE [[
  set(folders bin include lib/cmake/KernelJudge share)
  list(TRANSFORM folders PREPEND "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/")
  execute_process(COMMAND sh -c [=[umask 022 && mkdir -p -- "$@"]=] sh ${folders}
    COMMAND_ERROR_IS_FATAL ANY)
]])

# What is built goes by target, so that what an earlier build left behind does not.
get_directory_property(targets DIRECTORY harness BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM targets kjudge)
foreach(target IN LISTS targets)
  get_target_property(type ${target} TYPE)
  if(type MATCHES "EXECUTABLE|SHARED|MODULE")
    install(TARGETS ${target} DESTINATION lib/kjudge)
  endif()
endforeach()
get_target_property(modules kjudge_modules MANUALLY_ADDED_DEPENDENCIES)
foreach(module IN LISTS modules)
  get_target_property(folder ${module} LIBRARY_OUTPUT_DIRECTORY)
  get_target_property(name ${module} OUTPUT_NAME)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_BINARY_DIR}" OUTPUT_VARIABLE place)
  install(TARGETS ${module} DESTINATION ${place})
  if(NOT name STREQUAL "reference")
    install(FILES "${folder}/${name}.log" DESTINATION ${place})
  endif()
endforeach()

set(without_caches REGEX "/(__pycache__|\\.[a-z_]*cache)$" EXCLUDE)
install(DIRECTORY "${KJUDGE_HOME}/" DESTINATION lib/kjudge USE_SOURCE_PERMISSIONS ${without_caches}
  REGEX "/lib/kjudge/(tasks/[^/]*/prebuilt|kjudge-[^/]*|[^/]*\\.so)$" EXCLUDE)

install(FILES README.md LICENSE DESTINATION share/kjudge)
# With all that the manual links to.
install(DIRECTORY harness/include DESTINATION share/kjudge/harness)
foreach(folder docs configs results schemas tasks kernels baselines examples scripts/slurm)
  install(DIRECTORY ${folder} DESTINATION share/kjudge OPTIONAL USE_SOURCE_PERMISSIONS
    ${without_caches} REGEX "/build(-[^/]*)?$" EXCLUDE)
endforeach()

# The sources' permissions say what is executable, but also carry the umask of whoever cloned them.
install(CODE [[
  execute_process(COMMAND chmod -R u=rwX,go=rX lib/kjudge share/kjudge
    WORKING_DIRECTORY "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}" COMMAND_ERROR_IS_FATAL ANY)
]])

add_library(kjudge_headers INTERFACE)
set_target_properties(kjudge_headers PROPERTIES EXPORT_NAME headers)
install(DIRECTORY harness/include/ DESTINATION include)
install(TARGETS kjudge kjudge_headers EXPORT KernelJudge
  RUNTIME DESTINATION bin INCLUDES DESTINATION include)
install(EXPORT KernelJudge NAMESPACE KernelJudge:: FILE KernelJudgeTargets.cmake
  DESTINATION lib/cmake/KernelJudge)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(KernelJudgeConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES cmake/KernelJudgeConfig.cmake "${PROJECT_BINARY_DIR}/KernelJudgeConfigVersion.cmake"
  DESTINATION lib/cmake/KernelJudge)

set(flavour cpu)
if(KJUDGE_HAS_CUDA)
  string(REGEX MATCH "^cuda[0-9]+" flavour "cuda${CMAKE_CUDA_COMPILER_VERSION}")
endif()
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
# Naming the one component leaves install_manifest.txt alone, which `sudo` may have written.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};${PROJECT_NAME};Unspecified;/")
set(CPACK_PACKAGE_FILE_NAME "kjudge-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}-${flavour}")
include(CPack)
