#pragma once

#include "services/project_files/set_form.hpp"

namespace matrix {

/// Reads the text of a file in whichever form it has, which its content decides and not its name. The lines
/// of a requirements file are added to `requirements`, and the result is then null. `variables` are those of
/// the environment. Throws BadInput for a faulty file, and with the list of forms for one of no known form.
SetFormPointer read_set_form(const std::string& text, const fs::path& file, const StringMap& variables,
                             RequirementsFile& requirements);

/// The error for an input of no known form. It gives `reason`, and lists the forms.
BadInput unknown_form(const fs::path& file, const std::string& reason);

}  // namespace matrix
