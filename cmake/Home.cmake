# Everything that kjudge needs at run time, in a folder that moves with it.
set(KJUDGE_HOME "${PROJECT_BINARY_DIR}/lib/kjudge")

# Configuring copies plain files into it. When a source has come or gone they are copied afresh, so
# that no copy outlives its source and is installed.
block()
  file(GLOB_RECURSE sources harness/* configs/* tasks/*)
  list(FILTER sources EXCLUDE REGEX "/__pycache__/")
  file(READ cmake/Tasks.cmake rules)
  string(SHA256 listing "${sources}${rules}")
  if(NOT listing STREQUAL "${KJUDGE_HOME_LISTING}")
    file(GLOB_RECURSE copies "${KJUDGE_HOME}/*/*")
    list(FILTER copies EXCLUDE REGEX "/prebuilt/[^/]*/[^/]*$")
    if(copies)
      file(REMOVE ${copies})
    endif()
    set(KJUDGE_HOME_LISTING ${listing} CACHE INTERNAL "")
  endif()
endblock()
