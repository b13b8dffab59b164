# One library per folder. A folder can include its own headers and those of the folders that it
# USES, with all that those use in turn. No other header is on its include path, so an include that
# points the wrong way does not compile.

function(kjudge_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  add_library(kjudge_${name} STATIC ${sources})
  kjudge_show_folder(kjudge_${name} ${name})
  list(TRANSFORM layer_USES PREPEND kjudge_)
  target_link_libraries(kjudge_${name} PUBLIC kjudge_flags ${layer_USES})
endfunction()

# Puts a folder that holds nothing but a link to harness/NAME on the target's include path.
function(kjudge_show_folder target name)
  set(view "${PROJECT_BINARY_DIR}/layers/${name}/harness")
  file(MAKE_DIRECTORY "${view}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${name}" "${view}/${name}" SYMBOLIC)
  target_include_directories(${target} PUBLIC "${view}")
endfunction()

kjudge_add_layer(support)
kjudge_add_layer(process USES support)
kjudge_add_layer(record USES support)
kjudge_add_layer(code USES support)
kjudge_add_layer(report USES record code)
kjudge_add_layer(problem USES support)
kjudge_add_layer(device USES problem record)
kjudge_add_layer(submission USES process device)
kjudge_add_layer(formats USES submission code)
kjudge_add_layer(protocol USES submission)
kjudge_add_layer(worker USES protocol)
kjudge_add_layer(checker USES worker)
kjudge_add_layer(judge USES protocol)
kjudge_add_layer(run USES judge checker formats report)
kjudge_add_layer(contest USES run)
kjudge_add_layer(batch USES contest)
kjudge_add_layer(service USES batch)
kjudge_add_layer(cli USES service)

target_link_libraries(kjudge_support
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE OpenSSL::Crypto utf8proc)
target_compile_definitions(kjudge_support PRIVATE "KJUDGE_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(kjudge_record PUBLIC simdjson::simdjson)
target_link_libraries(kjudge_report PRIVATE pugixml::pugixml)
# The target has had its prefix since 0.8.
target_link_libraries(kjudge_formats PRIVATE
  $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_link_libraries(kjudge_device PRIVATE OpenMP::OpenMP_CXX)
target_link_libraries(kjudge_cli PRIVATE benchmark::benchmark CLI11::CLI11)
target_compile_definitions(kjudge_cli PRIVATE
  "KJUDGE_BENCHMARK_TAKES_UNITS=$<OR:$<NOT:$<BOOL:${benchmark_FOUND}>>,$<VERSION_GREATER_EQUAL:${benchmark_VERSION},1.8>>")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${KJUDGE_HOME}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${KJUDGE_HOME}")

add_executable(kjudge-keeper process/keeper_main.cpp)
target_link_libraries(kjudge-keeper PRIVATE kjudge_process)

add_library(kjudge_server SHARED server/serve.cpp)
kjudge_show_folder(kjudge_server server)
target_link_libraries(kjudge_server PRIVATE kjudge_checker)
set_target_properties(kjudge_server PROPERTIES OUTPUT_NAME kjudge_worker)
add_executable(kjudge-worker server/worker_main.cpp)
target_link_libraries(kjudge-worker PRIVATE kjudge_server kjudge_process)

add_executable(kjudge cli/main.cpp)
target_link_libraries(kjudge PRIVATE kjudge_cli)
set_target_properties(kjudge PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(kjudge kjudge-keeper kjudge-worker kjudge_modules)

# These only wait for other processes and for people, and build a third faster so.
foreach(target kjudge_process kjudge_submission kjudge_formats kjudge_run kjudge_contest kjudge_batch
    kjudge_service kjudge_cli kjudge)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

# These loop over tensors. Instrumented and not optimised, they are most of the tests' time.
if(KJUDGE_SANITIZE AND NOT CMAKE_BUILD_TYPE MATCHES "Rel")
  get_target_property(modules kjudge_modules MANUALLY_ADDED_DEPENDENCIES)
  set_property(TARGET kjudge_device ${modules} APPEND PROPERTY COMPILE_OPTIONS -O1)
endif()

if(KJUDGE_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS device/cuda/*.cu)
  add_library(kjudge_cuda MODULE ${cuda_sources})
  target_link_libraries(kjudge_cuda PRIVATE kjudge_flags ${CMAKE_DL_LIBS})
  target_include_directories(kjudge_cuda PRIVATE
    $<TARGET_PROPERTY:kjudge_device,INTERFACE_INCLUDE_DIRECTORIES>)
  add_dependencies(kjudge kjudge_cuda)

  # Only CUPTI's headers are needed here. Its library is loaded when kernels are first listed, from
  # beside the runtime's, or from the folder where the toolkit's own installer puts it.
  cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH toolkit_programs)
  cmake_path(GET toolkit_programs PARENT_PATH toolkit)
  find_path(KJUDGE_CUPTI_HEADERS cupti_activity.h
    HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} "${toolkit}/extras/CUPTI/include")
  if(KJUDGE_CUPTI_HEADERS)
    target_compile_definitions(kjudge_cuda PRIVATE KJUDGE_HAS_CUPTI)
    target_include_directories(kjudge_cuda SYSTEM PRIVATE "${KJUDGE_CUPTI_HEADERS}")
    target_link_options(kjudge_cuda PRIVATE "LINKER:-rpath,${toolkit}/extras/CUPTI/lib64")
  else()
    message(STATUS "CUPTI's headers were not found, so kernels will not be listed")
  endif()
endif()
