// The worker as a library with a C interface, so that any host program gets the one judge.
#pragma once

#include <kjudge.h>

/// Opens the device ("cpu" or "cuda"), and answers requests on the channel until it closes.
/// Returns an exit status.
extern "C" KJ_EXPORT int kjudge_serve(const char* device, int channel);
