#include "services/pythons/pythons.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "model/json.hpp"
#include "packages/version.hpp"
#include "services/tools/conda.hpp"
#include "services/tools/uv.hpp"

namespace matrix {
namespace {

/// The newest first of the interpreters called `name` that lie in the subfolders of `root`.
Strings installed_under(const fs::path& root, const std::string& name) {
  Strings found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(root, ignored))
    found.push_back(entry.path() / "bin" / name);
  std::ranges::sort(found, [](const auto& left, const auto& right) { return version_less(right, left); });
  return found;
}

bool has_headers(const PythonFacts& facts) {
  const std::string name = "include/python" + facts.release();
  return fs::exists(fs::path(facts.base_prefix) / name / "Python.h") ||
         fs::exists(fs::path(facts.base_prefix) / (name + "m") / "Python.h");
}

InfrastructureError not_installed(const std::string& version, const Strings& tried) {
  return {State::unavailable,
          fmt::format("Python {0} is not on this machine; `uv python install {0}` would supply it{1}",
                      version, tried.empty() ? "" : " (tried: " + join(tried, "; ") + ")")};
}

}  // namespace

Interpreter Pythons::describe(const fs::path& executable) {
  const fs::path real = fs::canonical(executable);
  const std::string hash = tools_.cache.file_hash(real);
  const Key key = Key("notes", 1).add("python", real.string()).add("bytes", hash).add("agent", agent_.key());
  auto text = tools_.cache.read_note(key);
  if (!text) {
    text = to_json_text(
        agent_.python_facts({real, overlaid(tools_.scrubbed, {{"PYTHONDONTWRITEBYTECODE", "1"}})}));
    // A script may start another interpreter tomorrow.
    if (is_elf(real)) tools_.cache.write_note(key, *text);
  }
  const auto facts = from_json_text<PythonFacts>(*text);
  return {facts.release(), facts,
          fmt::format("{} {} {}", facts.version, facts.executable, tools_.cache.file_hash(facts.executable))};
}

std::optional<Interpreter> Pythons::find(const std::string& version) {
  const std::string number = version.substr(0, version.find('t'));
  const std::string name = "python" + minor_version(number) + version.substr(number.size());
  const std::string home = lookup(tools_.own, "HOME");
  Strings candidates;
  for (const std::string& folder : split(tools_.scrubbed.at("PATH"), ':')) {
    // pyenv has a shim for every version, and most of them only fail. Its real interpreters come next.
    if (!folder.empty() && !folder.ends_with("pyenv/shims")) candidates.push_back(fs::path(folder) / name);
  }
  append(candidates, installed_under(lookup(tools_.own, "PYENV_ROOT", home + "/.pyenv") + "/versions", name));
  const std::string data = lookup(tools_.own, "XDG_DATA_HOME", home + "/.local/share");
  append(candidates, installed_under(lookup(tools_.own, "UV_PYTHON_INSTALL_DIR", data + "/uv/python"), name));

  std::optional<Interpreter> without_headers;
  for (const std::string& candidate : candidates) {
    if (find_program(candidate, "").empty()) continue;
    try {
      Interpreter python = describe(candidate);
      if (!(python.facts.version + ".").starts_with(number + ".") ||
          python.wanted.ends_with('t') != version.ends_with('t'))
        continue;
      if (has_headers(python.facts)) return python;
      if (!without_headers) without_headers = python;
    } catch (const InfrastructureError& trouble) {
      if (trouble.state() != State::unavailable) throw;
    }
  }
  return without_headers;
}

Interpreter Pythons::obtain(const std::string& version) {
  Strings reasons;
  try {
    const Entry& entry = obtained_.get(version, [&] {
      return tools_.cache.obtain(
          tools_.cache.with_cache_path(Key("pythons", 1).add("version", version)),
          [&](const fs::path& folder) {
            create_conda(
                tools_, folder / "env",
                solve_conda(tools_,
                            {version.ends_with('t') ? "python-freethreading=" + minor_version(version)
                                                    : "python=" + version},
                            {}, true),
                {}, {});
          });
    });
    return describe(entry.path / "env/bin/python");
  } catch (const InfrastructureError& trouble) {
    if (!find_conda(tools_).empty()) reasons.emplace_back(trouble.what());
  }
  try {
    if (lookup(tools_.own, "UV_PYTHON_DOWNLOADS") != "never") {
      run_uv(tools_, uv_command(tools_, {"python", "install", "--no-bin", version}));
    }
    if (const auto python = find(version)) return *python;
  } catch (const InfrastructureError& trouble) {
    reasons.emplace_back(trouble.what());
  }
  throw not_installed(version, reasons);
}

Interpreter Pythons::substitute(const std::string& version) {
  // uv cannot be told to resolve for a free-threaded Python, whose name ends in "t"; it has to see one.
  const std::optional<Interpreter> other = Version::parse(version) ? find("3") : std::nullopt;
  if (!other) throw not_installed(version, {});
  const std::string full = newest_patch(version);
  return {.facts = {.executable = other->facts.executable, .version = full},
          .identity = fmt::format("{} through {}", full, other->identity),
          .substitute = true};
}

const Interpreter& Pythons::get(const std::string& version) {
  return interpreters_.get(version, [&] {
    std::optional<Interpreter> python = find(version);
    if (!python) python = missing_ == MissingPython::install ? obtain(version) : substitute(version);
    python->wanted = version;
    return *python;
  });
}

std::string Pythons::default_version() {
  const fs::path python = find_program("python3", tools_.scrubbed.at("PATH"));
  if (python.empty()) throw BadInput("the matrix names no 'python', and there is no python3 on PATH");
  return describe(python).wanted;
}

const Pythons::Installation& Pythons::installation(const fs::path& path, const StringMap& env) {
  return installations_.get({path, env}, [&] {
    const Python python{fs::is_directory(path) ? path / "bin/python" : path,
                        overlaid(overlaid(tools_.scrubbed, env), {{"PYTHONDONTWRITEBYTECODE", "1"}})};
    if (!fs::exists(python.executable))
      throw InfrastructureError(State::unavailable, "there is no " + python.executable.string());
    const PythonFacts facts = agent_.python_facts(python);
    Installation result{describe(facts.executable), facts, agent_.torch_facts(python)};
    if (result.torch.version.empty() && result.torch.absent) {
      throw InfrastructureError(State::unavailable, python.executable.string() + " has no torch");
    }
    return result;
  });
}

}  // namespace matrix
