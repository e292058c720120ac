// The part of the Interpreter that knows what imports use of the standard library and of `packaging`.

#include <fmt/format.h>

#include <algorithm>

#include "imports/interpreter.hpp"
#include "packages/requirement.hpp"

namespace matrix::imports {
namespace {

std::string_view folder_of(std::string_view path) {
  return path.substr(0, std::min(path.rfind('/'), path.size()));
}

/// Whether a value is a path among the set's files, in its simplest spelling.
bool is_site_path(const Value& value) {
  return (value.is_string() || value.type == Type::path) && value.text.starts_with(site_folder) &&
         !contains(value.text, "/.") && !value.text.ends_with('/');
}

Value version_value(const Value& text, bool is_loose) {
  if (!text.is_string() || !Version::parse(text.text)) return {};
  return {.type = Type::version, .number = is_loose ? 1 : 0, .text = text.text};
}

}  // namespace

Value Interpreter::library_attribute(const Value& owner, std::string_view name) {
  if (owner.text.ends_with("()")) return owner;
  const std::string path = fmt::format("{}.{}", owner.text, name);
  const bool is_linux = set_.platform.system == System::gnu_linux;
  if (path == "typing.TYPE_CHECKING") return Value::of(false);
  if (path == "sys.platform") return Value::string(is_linux ? "linux" : "win32");
  if (path == "os.name") return Value::string(is_linux ? "posix" : "nt");
  if (path == "pkg_resources.packaging") return Value::library("packaging");
  if (path == "sys.meta_path") register_module({}, {});
  if (path == "sys.version_info") {
    Values parts(5);
    const std::vector<std::int64_t> numbers = release_of(set_.platform.python);
    parts[0] = Value::integer(3);
    if (numbers.size() > 1) parts[1] = Value::integer(numbers[1]);
    return heap_.container(Type::tuple, parts, "major minor micro");
  }
  if (const auto known = standard_library().find(path); known != standard_library().end())
    return Value::library(known->first);
  const bool is_safe =
      starts_with_any(path, {"os.path", "os.environ", "sys.modules", "importlib.util", "importlib.metadata",
                             "packaging.version", "logging", "warnings"});
  unknown(is_safe ? no_risk : library_risk);
  return Value::library(heap_.keep(path));
}

Value Interpreter::call_library(const Value& callee, const Arguments& given) {
  const std::string_view name = callee.text;
  for (const Models* models : {&builtins(), &standard_library()}) {
    const auto model = models->find(name);
    if (model == models->end() || !given.is_exact) continue;
    if (const Result result = model->second(*this, given)) {
      const bool is_derived = result->is_constant() || result->is_sequence();
      return is_derived ? result->because(given.get(0).reason).because(given.get(1).reason) : *result;
    }
  }
  if (starts_with_any(name, {"logging", "warnings"}))
    return Value::library(name.starts_with('l') ? "logging()" : "warnings()");
  if (name.starts_with("os.environ.") || name == "os.putenv") {
    any_variable_ = any_variable_ || name == "os.environ.update" ||
                    (name.ends_with("setdefault") && !given.get(0).is_string());
    variables_.insert(given.get(0).text);
  }
  path_changed_ = path_changed_ || starts_with_any(name, {"sys.path.insert", "sys.path.append",
                                                          "sys.path.extend", "site.addsitedir"});
  if (name == "sys.modules.update" || name == "sys.modules.setdefault") register_module(given.get(0), {});
  // `enum.global_enum` puts the members into the module.
  if (name.starts_with("enum.") && contains(name, "global")) frame_->module->open = true;
  const bool imports =
      starts_with_any(name, {"importlib", "pkgutil", "pkg_resources", "runpy", "pickle", "setuptools"});
  call_unknown(imports ? Value() : callee, given);
  const auto is_code = [](const Value& value) { return !value.is_constant() && value.type != Type::library; };
  const bool is_plain = !imports && given.is_exact && std::ranges::none_of(given.positional, is_code) &&
                        !name.starts_with("sys.");
  return name == "open" ? Value::library("open()") : is_plain ? Value::library("library()") : Value();
}

Value Interpreter::variable(const Value& name) const {
  const bool is_of_system = starts_with_any(
      name.text, {"PATH",  "HOME",   "USER",        "LOGNAME", "LANG",    "LC_",     "TERM",
                  "SHELL", "PWD",    "TMP",         "TEMP",    "LD_",     "XDG_",    "CUDA_",
                  "ROCM_", "CONDA_", "VIRTUAL_ENV", "PYTHON",  "DISPLAY", "APPDATA", "LOCALAPPDATA"});
  return !name.is_string() || is_of_system || any_variable_ || variables_.contains(name.text) ? Value()
                                                                                              : unbound_value;
}

Values Interpreter::list_folder(std::string_view folder, const std::string& pattern) {
  Values paths;
  for (const Distribution& package : set_.packages) {
    if (!package.files || !folder.starts_with(site_folder)) continue;
    for (const std::string& entry : package.files->list(folder.substr(site_folder.size()))) {
      const std::string name = entry.substr(0, entry.find('/'));
      if (matches(pattern, name))
        paths.push_back({.type = Type::path, .text = heap_.keep(fmt::format("{}/{}", folder, name))});
    }
  }
  paths.push_back(more_items);
  return paths;
}

Interpreter::Result Interpreter::list_modules(const Arguments& given, bool walks) {
  const Values folders = heap_.items_of(given.get(0, "path"));
  const Value prefix = given.get(1, "prefix", Value::string(""));
  if (folders.size() != 1 || !is_site_path(folders[0]) || !prefix.is_string()) return std::nullopt;
  Values modules;
  const std::function<void(std::string_view, const std::string&)> add = [&](std::string_view folder,
                                                                            const std::string& lead) {
    for (const Value& path : list_folder(folder, "*")) {
      const std::string module =
          path.maybe ? "" : PythonFiles::module_of(path.text.substr(site_folder.size()));
      const auto [owner, file] = find_module(module);
      if (owner == nullptr || file.form == ModuleFile::Form::folder || contains(path.text, "/__init__."))
        continue;
      const std::string name = lead + module.substr(module.rfind('.') + 1);
      const bool is_package = file.path.ends_with("/__init__.py");
      Value entry = heap_.container(Type::tuple, {{}, heap_.string(name), Value::of(is_package)},
                                    "module_finder name ispkg");
      // The walk leaves out the modules of a package that it cannot import.
      entry.maybe = folder != folders[0].text;
      modules.push_back(entry);
      if (walks && is_package && name == module) add(path.text, name + '.');
    }
  };
  add(folders[0].text, std::string(prefix.text));
  modules.push_back(more_items);
  if (walks) unknown(any_risk);
  return heap_.container(Type::list, modules);
}

Interpreter::Result Interpreter::installed_version(const Value& name) {
  if (!name.is_string()) return std::nullopt;
  if (const Distribution* package = find_package(normal_name(name.text)))
    return package->version.empty() ? Value()
                                    : Value::string(package->version).because(version_reason(*package));
  if (!is_absent(replace_all(normal_name(name.text), "-", "_"))) return std::nullopt;
  return raise_missing("importlib.metadata.PackageNotFoundError", ImportFault::Kind::absent_package,
                       replace_all(normal_name(name.text), "-", "_"), nullptr);
}

Interpreter::Models Interpreter::path_functions() {
  const Model same = [](Interpreter&, const Arguments& given) -> Result {
    return is_site_path(given.get(0)) ? Result(Value::string(given.get(0).text)) : std::nullopt;
  };
  const Model list = [](Interpreter& it, const Arguments& given) -> Result {
    return is_site_path(given.get(0))
               ? Result(it.heap_.container(Type::list, it.list_folder(given.get(0).text, "*")))
               : std::nullopt;
  };
  return {{"os.path.abspath", same},
          {"os.path.realpath", same},
          {"os.scandir", list},
          {"pathlib.Path",
           [](Interpreter&, const Arguments& given) -> Result {
             return given.positional.size() == 1 && is_site_path(given.get(0))
                        ? Result(Value{.type = Type::path, .text = given.get(0).text})
                        : std::nullopt;
           }},
          {"os.path.dirname",
           [](Interpreter&, const Arguments& given) -> Result {
             return is_site_path(given.get(0)) ? Result(Value::string(folder_of(given.get(0).text)))
                                               : std::nullopt;
           }},
          {"os.path.basename",
           [](Interpreter& it, const Arguments& given) -> Result {
             return given.get(0).is_string() && !given.get(0).text.ends_with('/')
                        ? Result(it.heap_.string(file_name(given.get(0).text)))
                        : std::nullopt;
           }},
          {"os.path.join",
           [](Interpreter& it, const Arguments& given) -> Result {
             if (given.positional.size() != 2 || !is_site_path(given.get(0))) return std::nullopt;
             const Value path =
                 it.operate({.type = Type::path, .text = given.get(0).text}, "/", given.get(1));
             return path.is_known() ? Value::string(path.text) : path;
           }},
          {"os.path.relpath",
           [](Interpreter&, const Arguments& given) -> Result {
             const std::pair paths(given.get(0), given.get(1, "start"));
             if (!is_site_path(paths.first) || !is_site_path(paths.second) ||
                 !paths.first.text.starts_with(std::string(paths.second.text) + '/'))
               return std::nullopt;
             return Value::string(paths.first.text.substr(paths.second.text.size() + 1));
           }},
          {"os.path.splitext",
           [](Interpreter& it, const Arguments& given) -> Result {
             const std::string_view path = given.get(0).text;
             if (!given.get(0).is_string() || !path.ends_with(".py") || file_name(path).starts_with('.'))
               return std::nullopt;
             return it.heap_.container(
                 Type::tuple, {Value::string(path.substr(0, path.size() - 3)), Value::string(".py")});
           }},
          {"os.listdir",
           [](Interpreter& it, const Arguments& given) -> Result {
             if (!is_site_path(given.get(0))) return std::nullopt;
             Values names = it.list_folder(given.get(0).text, "*");
             for (Value& name : names) name = name.maybe ? name : it.field(name, "name");
             return it.heap_.container(Type::list, names);
           }},
          {"glob.glob",
           [](Interpreter& it, const Arguments& given) -> Result {
             const std::string_view folder = folder_of(given.get(0).text);
             if (!is_site_path(given.get(0)) || folder.find_first_of("*?[") != std::string_view::npos)
               return std::nullopt;
             Values paths = it.list_folder(folder, file_name(given.get(0).text));
             for (Value& path : paths) path = path.maybe ? path : Value::string(path.text);
             return it.heap_.container(Type::list, paths);
           }},
          {"pkgutil.iter_modules",
           [](Interpreter& it, const Arguments& given) { return it.list_modules(given, false); }},
          {"pkgutil.walk_packages",
           [](Interpreter& it, const Arguments& given) { return it.list_modules(given, true); }}};
}

Interpreter::Models Interpreter::importlib_functions() {
  return {{"importlib.metadata.version",
           [](Interpreter& it, const Arguments& given) {
             return it.installed_version(given.get(0, "distribution_name"));
           }},
          {"importlib.metadata.distribution",
           [](Interpreter& it, const Arguments& given) -> Result {
             const Result found = it.installed_version(given.get(0));
             return found ? Result(it.heap_.container(Type::tuple, {*found}, "version")) : found;
           }},
          {"importlib.import_module",
           [](Interpreter& it, const Arguments& given) -> Result {
             const Value name = given.get(0, "name");
             const Value package = given.get(1, "package");
             if (!name.is_string() || (name.text.starts_with('.') && !package.is_string()))
               return it.unknown(any_risk);
             const std::string_view module = it.heap_.keep(absolute_name(name.text, package.text));
             return module.empty() ? it.unknown(any_risk) : it.import_module(module);
           }},
          {"importlib.util.find_spec", [](Interpreter& it, const Arguments& given) -> Result {
             const Value name = given.get(0, "name");
             if (!name.is_string() || name.text.starts_with('.')) return std::nullopt;
             const bool is_top = !contains(name.text, ".");
             if (it.find_module(name.text).first != nullptr) {
               it.unknown(is_top ? no_risk : any_risk);
               return it.heap_.container(Type::tuple, {name}, "name");
             }
             if (!is_top || !it.is_absent(name.text)) return it.unknown(is_top ? no_risk : any_risk);
             return none_value.because(
                 it.locate({.kind = ImportFault::Kind::absent_package, .name = std::string(name.text)}));
           }}};
}

const Interpreter::Models& Interpreter::standard_library() {
  static const Models models = [] {
    const Model version = [](Interpreter& it, const Arguments& given) -> Result {
      const Value parsed = version_value(given.get(0, "version"), false);
      return parsed.is_known() ? parsed : it.unknown(library_risk);
    };
    const Model cache = [](Interpreter&, const Arguments& given) -> Result {
      return given.get(0).is_constant() || given.positional.empty() ? Value::library("functools.cache")
                                                                    : given.get(0);
    };
    const Model getenv = [](Interpreter& it, const Arguments& given) -> Result {
      return it.variable(given.get(0)).type == Type::unbound ? given.get(1, "default", none_value)
                                                             : Value::library("str()");
    };
    const Model chain = [](Interpreter& it, const Arguments& given) -> Result {
      const Value made = it.heap_.container(Type::list, {});
      it.container_method(made, "extend", given);
      return made;
    };
    Models all{
        {"packaging.version.parse", version},
        {"packaging.version.Version", version},
        {"pkg_resources.parse_version", version},
        {"distutils.version.LooseVersion",
         [](Interpreter&, const Arguments& given) -> Result { return version_value(given.get(0), true); }},
        {"functools.cache", cache},
        {"functools.lru_cache", cache},
        {"os.getenv", getenv},
        {"os.environ.get", getenv},
        {"itertools.chain", chain},
        {"functools.wraps",
         [](Interpreter&, const Arguments&) -> Result { return Value::library("functools.update_wrapper"); }},
        {"functools.update_wrapper",
         [](Interpreter&, const Arguments& given) -> Result {
           if (given.get(0).type != Type::function) return std::nullopt;
           given.get(0).object->open = true;
           return given.get(0);
         }},
        {"types.ModuleType", [](Interpreter&, const Arguments&) -> Result { return Value(); }},
        {"typing.cast",
         [](Interpreter&, const Arguments& given) -> Result { return given.get(1, "val", {}); }},
        {"platform.system",
         [](Interpreter& it, const Arguments&) -> Result {
           return Value::string(it.set_.platform.system == System::gnu_linux ? "Linux" : "Windows");
         }},
        {"sys.exit", [](Interpreter& it, const Arguments&) -> Result {
           it.raise_deliberately(Value::library("SystemExit"), it.frame_->reason);
           return Value();
         }}};
    all["operator.lt"] = [](Interpreter&, const Arguments& given) -> Result {
      return Value::of(compare(given.get(0), "<", given.get(1)));
    };
    all["operator.le"] = [](Interpreter&, const Arguments& given) -> Result {
      return Value::of(compare(given.get(0), "<=", given.get(1)));
    };
    all["operator.eq"] = [](Interpreter&, const Arguments& given) -> Result {
      return Value::of(compare(given.get(0), "==", given.get(1)));
    };
    all["operator.ne"] = [](Interpreter&, const Arguments& given) -> Result {
      return Value::of(compare(given.get(0), "!=", given.get(1)));
    };
    all["operator.ge"] = [](Interpreter&, const Arguments& given) -> Result {
      return Value::of(compare(given.get(0), ">=", given.get(1)));
    };
    all["operator.gt"] = [](Interpreter&, const Arguments& given) -> Result {
      return Value::of(compare(given.get(0), ">", given.get(1)));
    };
    all.merge(path_functions());
    all.merge(importlib_functions());
    return all;
  }();
  return models;
}

}  // namespace matrix::imports
