# One library per folder. Their links are the only way in which includes may point.

function(kjudge_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "FOLDERS;USES")
  foreach(folder IN LISTS layer_FOLDERS)
    file(GLOB found CONFIGURE_DEPENDS "${folder}/*.cpp")
    list(APPEND sources ${found})
  endforeach()
  list(FILTER sources EXCLUDE REGEX "(main|/serve)\\.cpp$")
  add_library(kjudge_${name} STATIC ${sources})
  list(TRANSFORM layer_USES PREPEND kjudge_)
  target_link_libraries(kjudge_${name} PUBLIC kjudge_flags ${layer_USES})
  # Compiling the same templates for every file is most of a full build's time.
  set_target_properties(kjudge_${name} PROPERTIES UNITY_BUILD ${KJUDGE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

kjudge_add_layer(support FOLDERS support)
target_link_libraries(kjudge_support PUBLIC fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_link_libraries(kjudge_support PRIVATE OpenSSL::Crypto utf8proc)
target_compile_definitions(kjudge_support PRIVATE "KJUDGE_VERSION=\"${PROJECT_VERSION}\"")

kjudge_add_layer(report FOLDERS record report report/compare report/leaderboard report/writers USES support)
target_link_libraries(kjudge_report PUBLIC simdjson::simdjson PRIVATE pugixml::pugixml Threads::Threads)
kjudge_add_layer(process FOLDERS process USES support)

kjudge_add_layer(tasks FOLDERS problem USES support)
target_sources(kjudge_tasks PRIVATE ${KJUDGE_TASK_SOURCES} "${PROJECT_BINARY_DIR}/generated/all_tasks.cpp")
set_source_files_properties(${KJUDGE_TASK_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

kjudge_add_layer(device FOLDERS device device/cpu USES support)
target_link_libraries(kjudge_device PRIVATE OpenMP::OpenMP_CXX)

kjudge_add_layer(submission FOLDERS submission USES process device)
target_link_libraries(kjudge_submission PUBLIC Threads::Threads)

kjudge_add_layer(judge FOLDERS judge checker worker protocol USES submission tasks report)

kjudge_add_layer(cli FOLDERS cli batch run formats USES judge submission)
target_link_libraries(kjudge_cli PRIVATE benchmark::benchmark)
target_compile_definitions(kjudge_cli PRIVATE
  "KJUDGE_BENCHMARK_TAKES_UNITS=$<OR:$<NOT:$<BOOL:${benchmark_FOUND}>>,$<VERSION_GREATER_EQUAL:${benchmark_VERSION},1.8>>")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${KJUDGE_HOME}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${KJUDGE_HOME}")

add_executable(kjudge-keeper process/keeper_main.cpp)
target_link_libraries(kjudge-keeper PRIVATE kjudge_process)

add_library(kjudge_worker SHARED server/serve.cpp)
target_link_libraries(kjudge_worker PRIVATE kjudge_judge)
add_executable(kjudge-worker server/worker_main.cpp)
target_link_libraries(kjudge-worker PRIVATE kjudge_worker kjudge_flags)

add_executable(kjudge cli/main.cpp)
target_link_libraries(kjudge PRIVATE kjudge_cli CLI11::CLI11)
set_target_properties(kjudge PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(kjudge kjudge-keeper kjudge-worker kjudge_modules)

# These only wait for other processes and for people, and build a third faster so.
foreach(target kjudge_process kjudge_submission kjudge_cli kjudge)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

# These loop over tensors. Instrumented and not optimised, they are most of the tests' time.
if(KJUDGE_SANITIZE AND NOT CMAKE_BUILD_TYPE MATCHES "Rel")
  get_target_property(modules kjudge_modules MANUALLY_ADDED_DEPENDENCIES)
  set_property(TARGET kjudge_device ${modules} APPEND PROPERTY COMPILE_OPTIONS -O1)
endif()

if(KJUDGE_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS device/cuda/*.cu)
  kjudge_unite(cuda_sources cuda_sources.cu)
  add_library(kjudge_cuda MODULE ${cuda_sources})
  target_link_libraries(kjudge_cuda PRIVATE kjudge_flags ${CMAKE_DL_LIBS})
  add_dependencies(kjudge kjudge_cuda)
endif()
