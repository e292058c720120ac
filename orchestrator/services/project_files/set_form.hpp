#pragma once

#include <memory>
#include <optional>

#include "model/machine.hpp"
#include "services/project_files/requirements_file.hpp"

namespace matrix {

/// The conda packages of a set.
struct CondaRequest {
  Packages packages;  ///< The packages whose files are named.
  Strings specs;      ///< The specs for which conda is to choose files.
  Strings channels;
  bool with_dependencies = true;  ///< Whether conda adds what `specs` depend on.

  bool empty() const { return packages.empty() && specs.empty(); }
};

/// The packages that a file stands for on one machine, with one Python.
struct DeclaredSet {
  RequirementsFile requirements;  ///< What uv is to turn into wheels.
  ResolvedSet locked;             ///< The wheels whose addresses the file gives.
  CondaRequest conda;
  /// The file lists what is installed, so an index's torch is right only if it is the same build.
  bool is_listing = false;
  bool is_partial = false;  ///< The file lists only some packages of its environment.
  /// The CUDA version that the environment's torch reported, which is empty for a build without CUDA.
  std::optional<std::string> torch_cuda;

  /// Whether torch is among the packages that are named.
  bool names_torch() const;
};

/// A file that holds a whole set of packages: a project, a lock or a listing. Every fault is a BadInput with
/// the file and the line.
class SetForm {
 public:
  virtual ~SetForm() = default;

  /// What the file says of the machine that it was made on or for.
  virtual MachineSpec machine() const { return {}; }
  /// The Python version to use: `preferred` if the file allows that. Empty if the file does not tell.
  virtual std::string python(const std::string& /*preferred*/, const Machine& /*machine*/) const {
    return {};
  }
  /// The names that --extra takes: extras, groups, categories or environments.
  virtual Strings extras() const { return {}; }
  /// The words of the command that requires a package in this lock's project and locks again, such as "uv
  /// add". Empty if the form has none.
  virtual Strings add_command() const { return {}; }
  /// The packages for this machine and Python, with these of `extras()` added to the default ones.
  virtual DeclaredSet select(const Machine& machine, const std::string& python,
                             const Strings& extras) const = 0;
};

using SetFormPointer = std::shared_ptr<const SetForm>;

/// A form whose packages depend on nothing that a user may choose.
class FixedForm : public SetForm {
 public:
  MachineSpec machine() const override { return stated_machine; }
  std::string python(const std::string& /*preferred*/, const Machine& /*machine*/) const override {
    return stated_python;
  }
  DeclaredSet select(const Machine& /*machine*/, const std::string& /*python*/,
                     const Strings& /*extras*/) const override {
    return selection;
  }

  MachineSpec stated_machine;
  std::string stated_python;
  DeclaredSet selection;
};

/// The Python for a file that allows the versions in `allowed`, and has these wheels of torch: `preferred` if
/// that qualifies, and otherwise the nearest version that does.
std::string choose_python(const std::string& preferred, const Specifier& allowed, const Packages& torches,
                          const Machine& machine);
/// A machine of the one platform in the list. Empty if the list has none, or several.
MachineSpec machine_of_platforms(const std::vector<PlatformName>& platforms);
/// The platform of each wheel that names one.
std::vector<PlatformName> platforms_of(const Packages& wheels);

}  // namespace matrix
