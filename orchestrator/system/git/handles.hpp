#pragma once

// Owners for libgit2's objects. Nothing outside this folder includes this.

#include <git2.h>

#include <memory>
#include <string>

#include "system/files/files.hpp"

namespace matrix::git {

/// Turns a libgit2 failure into an InfrastructureError that starts with `action`.
void check(int code, const std::string& action);

/// Starts libgit2, once.
void start();

template <class Object>
using Handle = std::unique_ptr<Object, void (*)(Object*)>;

/// Calls a libgit2 function whose first parameter receives a new object.
template <class Object, class Make, class... Arguments>
Handle<Object> make(const std::string& action, void (*release)(Object*), Make function,
                    Arguments... arguments) {
  start();
  Object* object = nullptr;
  check(function(&object, arguments...), action);
  return {object, release};
}

/// Opens the repository at `path`. Throws InfrastructureError if there is none.
Handle<git_repository> open(const fs::path& path);

}  // namespace matrix::git
