# KernelJudge::headers gives kjudge.h and kjudge_dtypes.h, and KernelJudge::kjudge is the program.
include("${CMAKE_CURRENT_LIST_DIR}/KernelJudgeTargets.cmake")
