#pragma once

#include "text/text.hpp"

namespace matrix {

/// Where an installer is told to look for packages.
struct IndexOptions {
  std::string index;      ///< The index to use in place of the user's default one.
  Strings extra_indexes;  ///< Indexes to search as well.
  Strings find_links;     ///< Pages or folders of wheels to search as well.
  bool no_index = false;  ///< Nothing but `find_links` is searched.
  Strings channels;       ///< The channels for conda; conda-forge if empty.
};

/// What a user is told to install, whichever installer will do the work.
struct Install {
  Strings requirements;          ///< Requirements, conda specs, paths or URLs.
  IndexOptions from;             ///< Where the installer looks for the requirements.
  bool upgrade = false;          ///< Take the newest version, though an installed one would do.
  bool reinstall = false;        ///< Replace the files even if that version is installed.
  bool no_deps = false;          ///< Install nothing that the packages depend on.
  bool builds_in_place = false;  ///< Build against the torch that is installed, without build isolation.
  std::string no_binary;         ///< The name of a package to build from source though it has wheels.
  Strings variables;             ///< Assignments for the build, such as "CXX=g++", quoted for the shell.
};

/// The program that a printed command calls. Every command that installs a package is written here.
struct Installer {
  enum class Program { pip, uv, conda };

  Program program = Program::pip;
  /// The interpreter to install into, or for conda the environment; empty for the one that is active.
  std::string python;
  std::string executable;  ///< What to call in place of "uv" or "conda", such as "micromamba" or a path.

  /// The shell command that carries out `install`. Credentials in URLs are left out.
  std::string command(const Install& install) const;
  /// The one line that carries out these installs in their order.
  std::string command_for_all(const std::vector<Install>& installs) const;
  /// The shell command that removes a package without asking.
  std::string remove_command(const std::string& package) const;
};

}  // namespace matrix
