// KJ_VECTORISED compiles a host function once per x86-64 vector width, and picks one at load time.
// One build thus uses AVX-512 or AVX2 where they exist, and still runs where they do not.
#pragma once

#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define KJ_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define KJ_VECTORISED
#endif
