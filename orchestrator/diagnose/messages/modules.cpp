// What Python, pybind11, NumPy, torch and packages' own checks say of a module, apart from the loader.

#include "diagnose/messages/messages.hpp"
#include "diagnose/pasted_text.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix::messages {
namespace {

/// pybind11 spells a type in C++ only if it knows no Python class for it.
std::string torch_type_in(std::string_view text) {
  for (const std::string_view space : {"torch::", "c10d::", "c10::", "at::"}) {
    for (std::size_t at = 0; (at = text.find(space, at)) != std::string_view::npos; ++at) {
      if (at == 0 || !is_alnum_or(text[at - 1], "_:")) return first_word(text.substr(at), "_:");
    }
  }
  return {};
}

/// The first line, or pair of lines, that has one of the complaints.
std::string complaint_in(const Paste& paste, Phrases complaints) {
  if (!paste.has(complaints)) return {};
  Strings seen = lines_with(paste.text(), complaints);
  if (seen.empty()) seen = lines_with(joined_pairs(paste.text()), complaints);
  return seen.empty() ? std::string() : seen.front();
}

/// "2.5" of "2.5.1+cu124".
std::string release_of(const std::string& version) {
  return version.substr(0, version.find_first_not_of("0123456789", version.find('.') + 1));
}

/// xFormers: "PyTorch 2.5.1+cu124 with CUDA 1204 (you have 2.5.1+cpu)", then the like for Python.
Answer read_built_for(const Paste& paste) {
  const std::optional<PhraseMatch> hit = paste.find({"was built for:"});
  if (!hit || !contains(hit->after, "(you have ")) return std::nullopt;
  const auto versions = [&](std::string_view label) {
    const std::string rest = hit->after.substr(std::min(hit->after.find(label), hit->after.size()));
    return std::pair(first_word(rest.substr(std::min(label.size(), rest.size())), ".+"),
                     first_word(after_last(up_to(rest, ")"), "you have"), ".+"));
  };
  const auto [built, have] = versions("PyTorch");
  const auto [built_python, have_python] = versions("Python ");
  if (built.empty() || have.empty()) return std::nullopt;
  Interpretation reading(fmt::format("the package was built for torch {}, and met torch {}", built, have));
  const std::string fix = fmt::format("Install torch {}, or the package's build for torch {}.", built, have);
  const bool other_version = first_number(built) != first_number(have);
  const bool other_cuda =
      contains(built, "+") && contains(have, "+") && after_last(built, "+") != after_last(have, "+");
  if (other_version)
    reading.suggests(CauseId::torch_version, "It was built against another version of torch.", fix);
  if (other_cuda)
    reading.suggests(CauseId::missing_library, "It needs GPU libraries that this build of torch lacks.", fix);
  if (have.ends_with("+cpu") && other_cuda)
    reading.suggests(CauseId::cpu_only, "This torch was built without GPU code.");
  if (release_of(built_python) != release_of(have_python)) {
    reading.suggests(CauseId::python_abi,
                     fmt::format("It was built for Python {}.", release_of(built_python)));
  } else if (!other_version && !other_cuda) {
    reading.suggests(CauseId::missing_library,
                     "The versions agree, so a library that it needs may be absent.",
                     "Run `matrix doctor` in that environment: it shows the load error.");
  }
  return reading;
}

std::optional<PhraseMatch> find_missing_operator(const Paste& paste) {
  for (PhraseMatch& hit : paste.find_all({"does not exist"})) {
    if (matches("[a-z_]*::[a-z_]*", last_word(hit.before, "_:.\\"))) return hit;
  }
  return std::nullopt;
}

}  // namespace

Answer read_pybind11(const Paste& paste) {
  for (const PhraseMatch& hit :
       paste.find_all({"referenced unknown base type",
                       "Unregistered type :", "The following argument types are supported:",
                       "Unable to convert function return value to a Python type! The signature was",
                       "could not convert default argument", "to C++ type '"})) {
    const bool signatures = contains(hit.line, "argument types") || contains(hit.line, "signature");
    const std::string type = torch_type_in(
        signatures
            ? hit.after.substr(0, std::min(hit.after.find("Invoked with"), hit.after.find("Traceback")))
            : first_line(hit.after));
    // Tensors and their like are converted, not registered, so their names show in any wrong call.
    if (type.empty() || starts_with_any(type, {"at::Tensor", "torch::Tensor", "c10::optional",
                                               "c10::ArrayRef", "c10::Half", "c10::BFloat16"}))
      continue;
    return Interpretation(hit.line)
        .proves(fmt::format("the module's pybind11 does not know torch's {}", type))
        .suggests(CauseId::pybind11_abi,
                  "The module has another pybind11 key than torch, so they share no types.")
        .suggests(CauseId::import_order, "The type is unknown too if the module is loaded before torch.");
  }
  return std::nullopt;
}

Answer read_refused_module(const Paste& paste) {
  if (const std::optional<PhraseMatch> hit = paste.find({"Python version mismatch"}))
    return Interpretation(hit->line).suggests(CauseId::python_abi,
                                              "The module was built for another Python.");
  if (const std::string seen = complaint_in(paste, rules::registration_complaints); !seen.empty()) {
    return Interpretation(seen)
        .suggests(CauseId::duplicate_registration, "An operator, a namespace or a type is registered twice.")
        .suggests(CauseId::shadowed_install, "Two copies of one library may both be loaded.");
  }
  if (const std::optional<PhraseMatch> hit =
          paste.find({"Failed to load PyTorch C extensions", "No module named 'torch._C'"})) {
    return Interpretation(hit->line)
        .suggests(CauseId::torch_broken, "This torch has no compiled module for this Python.",
                  "Install torch again with this Python, and start it outside torch's source tree.")
        .suggests(CauseId::shadowed_install,
                  "A source tree, or another Python's torch, may come first on the path.");
  }
  for (const PhraseMatch& hit : paste.find_all({"from 'torch._C", "module 'torch._C' has no attribute"})) {
    // Another package that asks for a private name only wants another torch.
    const std::string file = raising_file(hit);
    if (!contains('/' + file, "/torch/") || contains(hit.line, "'_cuda_")) continue;
    return Interpretation(hit.line)
        .suggests(CauseId::torch_broken, "torch's Python files and its libraries are of different releases.",
                  "Restart Python if torch was just changed. Otherwise take any other libtorch off "
                  "LD_LIBRARY_PATH, or install torch in a new environment.")
        .suggests(CauseId::shadowed_install,
                  "Two releases of torch may have been installed over one another.");
  }
  return std::nullopt;
}

Answer read_numpy(const Paste& paste) {
  if (const std::string seen = complaint_in(paste, rules::numpy_complaints); !seen.empty())
    return Interpretation(seen).suggests(CauseId::numpy_abi, "A module was built for another NumPy.");
  const std::optional<PhraseMatch> hit = paste.find({"Numpy is not available"});
  if (!hit) return std::nullopt;
  return Interpretation(hit->line).suggests(
      CauseId::numpy_abi, "torch could not use NumPy: it was built for another one, or none is installed.",
      "With torch up to 2.2, install 'numpy<2'; with a later one, install or update NumPy.");
}

Answer read_guard(const Paste& paste) {
  if (const std::optional<PhraseMatch> hit = paste.find({"were compiled with different CUDA"})) {
    return Interpretation(hit->line).suggests(CauseId::version_guard,
                                              "The package refuses a torch for another CUDA version.",
                                              "Install both again from one index, for one CUDA version.");
  }
  if (const std::optional<PhraseMatch> hit =
          paste.find({"not compatible with the PyTorch", "PyTorch version mismatch",
                      "ops were compiled and installed with a different version"}))
    return Interpretation(hit->line).suggests(CauseId::version_guard,
                                              "The package refuses this torch on purpose.");
  return read_built_for(paste);
}

Answer read_skipped_binaries(const Paste& paste) {
  const std::optional<PhraseMatch> hit = paste.find({"due to incompatible torch version"});
  if (!hit) return std::nullopt;
  return Interpretation(hit->line).suggests(
      CauseId::version_guard,
      "The package leaves out its compiled code on this torch, and goes on without it.",
      "Nothing, unless you need that code: then install the package's release for this torch, or the torch "
      "that the message asks for.");
}

Answer read_secondary_error(const Paste& paste) {
  std::optional<PhraseMatch> hit =
      paste.find({"'_OpNamespace'", "No such operator", "Could not load this library",
                  "Couldn't load custom C++ ops", "Failed to load custom C++ ops",
                  "Failed to load image Python extension", "Could not load libtorchcodec", " C++ binaries. ",
                  "module 'torchvision' has no attribute 'extension'"});
  if (!hit) hit = find_missing_operator(paste);
  if (!hit) return std::nullopt;
  Interpretation reading("a library did not load, and the reason was hidden: " + hit->line);
  reading.suggests(CauseId::torch_version, "The library may have been built against another torch.",
                   "Run `matrix doctor` in that environment: it shows the load error.");
  if (!paste.has({":\\Users", "Lib\\site-packages", ".dylib"}))
    reading.suggests(CauseId::cxx11_abi, "It may have been compiled for the other string ABI.");
  return reading.suggests(CauseId::missing_library, "It may need a CUDA library that this torch lacks.");
}

}  // namespace matrix::messages
