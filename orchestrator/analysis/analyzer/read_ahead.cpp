#include "analysis/analyzer/read_ahead.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace matrix {
namespace {

/// Each thread holds the parser's tree of one file, which is many times the file's size.
constexpr unsigned most_threads = 4;

}  // namespace

ImportReadAhead::ImportReadAhead(const imports::ImportSet& set,
                                 const std::vector<imports::Statement>& statements)
    : set_(set) {
  for (const imports::Statement& statement : statements) queue_imports(statement.syntax->root, {});
  if (files_.empty()) return;
  threads_.resize(std::clamp(std::thread::hardware_concurrency(), 2U, most_threads + 1) - 1);
  for (std::jthread& thread : threads_)
    thread = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void ImportReadAhead::queue_module(const std::string& module) {
  const std::string top = module.substr(0, module.find('.'));
  for (const imports::Distribution& package : set_.packages) {
    if (!package.followed || !package.files || !contains(package.files->top_level(), top)) continue;
    for (std::size_t end = 0; end != std::string::npos;) {
      end = module.find('.', end + 1);
      const std::optional<imports::ModuleFile> file = package.files->find(module.substr(0, end));
      if (!file) break;
      if (!file->path.ends_with(".py") || !package.files->announce(file->path)) continue;
      const std::scoped_lock lock(mutex_);
      files_.emplace_back(package.files.get(), file->path);
      queued_.notify_one();
    }
  }
}

void ImportReadAhead::queue_imports(const imports::Node& block, const std::string& package) {
  using imports::Kind;
  for (const imports::Node& statement : block.children()) {
    if (statement.kind == Kind::try_except) queue_imports(statement[0], package);
    if (statement.kind == Kind::import) queue_module(std::string(statement.text));
    if (statement.kind != Kind::import_from) continue;
    const std::string module = statement.text.starts_with('.')
                                   ? imports::absolute_name(statement.text, package)
                                   : std::string(statement.text);
    for (const imports::Node& name : statement.children())
      queue_module(fmt::format("{}.{}", module, name.text));
  }
}

void ImportReadAhead::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [&] { return !files_.empty(); }) && !stop.stop_requested()) {
    const auto [files, path] = std::move(files_.back());
    files_.pop_back();
    lock.unlock();
    try {
      queue_imports(files->syntax(path).root, imports::PythonFiles::package_of(path));
    } catch (...) {
      return;
    }
    lock.lock();
  }
}

}  // namespace matrix
