# Gives CTest labels to the tests of kjudge_tests, by their names. ctest reads this file after it has
# listed them. `scripts/test.sh -L gpu` runs one label's tests, and `-LE slow` leaves one's out.

# gpu: the parameter opens with the device "cuda". No other test may skip in CI.
set(gpu "/cuda$" "/cuda_")
# python: runs PyTorch. End such a test's name with _py.
set(python "_py" "^Peer\\.")
# slow: builds many files, starts a browser or a cluster, or repeats another test at length.
set(slow "/nvcc$" "^Mutant\\." "^Slurm\\." "/browser$" "^Kernels\\.(Pass|May|TheStarter)"
  "BlameALateFailure" "SurvivesKills")
# no_sanitizer: ASan would end the submission in its own way, or the test holds a time against the
# floor, which is instrumented, or ASan cannot start under the test's limit on memory.
set(no_sanitizer "^Pitfall\\..*(crashes|illegal|eats|clock|honest)" "TooLargeForTheMemory")

# Processes share a GPU in slices of time: on an H100, twenty tests at once made a 6 s test take 60 s.
# So a test takes one of four slots, and all four where a baseline's one kernel runs for seconds.
set(CTEST_RESOURCE_SPEC_FILE "${CMAKE_CURRENT_LIST_DIR}/gpu_slots.json")
set(whole_gpu "matmul|attention|top_k")

foreach(test IN LISTS kjudge_tests_TESTS)
  set(labels "")
  foreach(label gpu python slow no_sanitizer)
    list(JOIN ${label} "|" pattern)
    if(test MATCHES "${pattern}")
      list(APPEND labels ${label})
    endif()
  endforeach()
  if(labels)
    set_tests_properties("${test}" PROPERTIES LABELS "${labels}")
  endif()
  if(labels MATCHES "gpu" AND test MATCHES "${whole_gpu}")
    set_tests_properties("${test}" PROPERTIES RESOURCE_GROUPS gpus:4)
  elseif(labels MATCHES "gpu")
    set_tests_properties("${test}" PROPERTIES RESOURCE_GROUPS gpus:1)
  endif()
endforeach()
