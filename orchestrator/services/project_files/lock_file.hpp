#pragma once

#include "services/project_files/set_form.hpp"

namespace matrix {

struct TomlFile;

/// A project's pylock.toml or uv.lock.
class LockFile : public SetForm {
 public:
  explicit LockFile(std::shared_ptr<const TomlFile> source);

  MachineSpec machine() const override;
  std::string python(const std::string& preferred, const Machine& machine) const override;
  Strings extras() const override;
  Strings add_command() const override;
  DeclaredSet select(const Machine& machine, const std::string& python, const Strings& extras) const override;

 private:
  struct Document;
  std::shared_ptr<const Document> document_;
};

}  // namespace matrix
