// Linked into sanitizer builds, so that it holds for the copies of matrix that start with a scrubbed
// environment.

/// libgit2 1.5 does not free PCRE2's match data when a pattern does not match (its pull request 6382).
extern "C" const char* __lsan_default_suppressions() { return "leak:libpcre2-8.so\n"; }

extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
