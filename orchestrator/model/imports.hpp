#pragma once

#include "text/text.hpp"

namespace matrix {

/// One thing that stops an import, or may stop it.
struct ImportFault {
  enum class Kind {
    missing_module,  ///< The provider lacks a module.
    missing_name,    ///< A module of the provider lacks a name.
    version_guard,   ///< A `raise` or an `assert` refuses the provider's version.
    absent_package,  ///< No package of the set has this top-level module.
    raises           ///< A `raise` is reached for another reason. `name` is the exception's type.
  };
  /// Whether the import gets to the fault.
  enum class Reach { certain, possible, in_function };

  Kind kind = Kind::missing_name;
  Reach reach = Reach::possible;
  std::string name;  ///< The dotted name that is missing, such as "torch.jit.script".
  std::string user;  ///< The package whose file has the fault; empty for the statement itself.
  std::string user_version;
  std::string provider;  ///< The package that lacks the name, or whose version is refused.
  std::string provider_version;
  std::string statement;  ///< The import that leads to the fault.
  /// The "file:line" of each import and call that leads to the fault. The last one is the fault's own.
  Strings chain;
  Strings packages;      ///< The packages whose files are in `chain`.
  std::string releases;  ///< The recorded releases of torch that have the name; empty if none does.
};

/// A range that a package declares under an extra, for a package of the set that lies outside the range.
struct ExtraBound {
  std::string requirement;  ///< "torch>=2.6"
  std::string extra;
  std::string version;  ///< The version that the set has.
};

/// The Python that a user wants judged, beyond each package's own top import.
struct ImportRequest {
  Strings statements;  ///< Import statements or names of modules, which take the place of the top imports.
  Strings code;        ///< Files and folders of the user's own.
};

/// What following a package's imports through the files of its set showed.
struct ImportEvidence {
  Strings statements;  ///< The imports that were followed.
  std::vector<ImportFault> faults;
  std::vector<ExtraBound> bounds;
  Strings not_followed;       ///< A sentence for each file that could not be followed, with the reason.
  std::string unjudged;       ///< Why the imports could not be judged at all; empty if they were.
  std::string native_source;  ///< A file of a source package that is compiled against torch.
};

}  // namespace matrix
