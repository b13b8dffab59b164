// The checker and the worker as a library with a C interface, so that Python can host either.
#pragma once

#include <kjudge.h>

extern "C" {

struct kjudge_host;  // worker/python_host.hpp defines it

/// Opens the device ("cpu" or "cuda") as the "checker" or the "worker", and answers messages on the
/// channel until it closes. `host` is null where Python is not needed. Returns an exit status.
KJ_EXPORT int kjudge_serve(const char* role, const char* device, int channel,
                           const kjudge_host* host);

/// For a fork server's child: see enter_sandbox_of. Returns 0, or prints the reason.
KJ_EXPORT int kjudge_enter_sandbox(int host);

/// Says that a build begins or has ended, so that it does not count against the time limit.
KJ_EXPORT void kjudge_building(int begins);

/// Copies a cached module to `path`, and returns its name. Null if there is none.
KJ_EXPORT const char* kjudge_find_build(const char* key, const char* path);

/// `inputs` are the files that the build read, one to a line. A build that cannot be stored is not.
KJ_EXPORT void kjudge_store_build(const char* key, const char* path, const char* name,
                                  const char* inputs);
}
