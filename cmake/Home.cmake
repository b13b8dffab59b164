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
    file(GLOB entries RELATIVE "${KJUDGE_HOME}" "${KJUDGE_HOME}/*")
    list(REMOVE_ITEM entries cpu cuda)
    foreach(entry IN LISTS entries)
      if(IS_DIRECTORY "${KJUDGE_HOME}/${entry}")
        file(REMOVE_RECURSE "${KJUDGE_HOME}/${entry}")
      endif()
    endforeach()
    set(KJUDGE_HOME_LISTING ${listing} CACHE INTERNAL "")
  endif()
endblock()
