// The worker as a library with a C interface, so that any host program gets the one judge.
#pragma once

#include <kjudge.h>

extern "C" {

/// What a Python host lends to the worker. worker/python_host.hpp gives the requests.
struct kjudge_host {
  const char* (*ask)(const char* request);  ///< JSON; the answer lasts until the next request
  int (*call)();                            ///< the timed call; not 0 if it raised
};

/// Opens the device ("cpu" or "cuda"), and answers requests on the channel until it closes.
/// `host` is null for native submissions. Returns an exit status.
KJ_EXPORT int kjudge_serve(const char* device, int channel, const kjudge_host* host);

/// Says that a build begins or has ended, so that it does not count against the time limit.
KJ_EXPORT void kjudge_building(int begins);

/// Copies a cached module to `path`, and returns its name. Null if there is none.
KJ_EXPORT const char* kjudge_find_build(const char* key, const char* path);

/// `inputs` are the files that the build read, one to a line. A build that cannot be stored is not.
KJ_EXPORT void kjudge_store_build(const char* key, const char* path, const char* name,
                                  const char* inputs);
}
