// What Python, ctypes, torch and Windows' own dialogs say of a DLL that does not load. Windows gives only an
// error code, in the user's language, and never says which DLL or function it missed, except in a dialog.

#include "diagnose/messages/messages.hpp"
#include "mangling/symbol.hpp"

namespace matrix::messages {
namespace {

enum class Refusal {
  unstated,
  no_module,
  no_procedure,
  bad_format,
  no_ordinal,
  initialization,
  not_binaries
};

struct Failure {
  PhraseMatch hit;
  std::string file;  ///< A `plain_path`, or a module's name; it may be empty.
  Refusal refusal = Refusal::unstated;
  bool in_torch = false;
};

/// The codes, and their texts in English, German, French, Spanish, Portuguese, Italian, Polish, Russian,
/// Chinese, Japanese and Korean.
Refusal refusal_in(const Paste& message) {
  if (message.has({"WinError 1455]", "WinError 4551]", "WinError 5]", "WinError 225]", "WinError 206]",
                   "paging file", "页面文件太小", "Application Control policy", "Access is denied",
                   "filename or extension is too long"}))
    return Refusal::not_binaries;
  if (message.has({"WinError 127]", "specified procedure", "angegebene Prozedur", "procédure spécifiée",
                   "proceso especificado", "procedimento especificado", "procedura specificata",
                   "określonej procedury", "указанная процедура", "找不到指定的程序",
                   "指定されたプロシージャ", "지정된 프로시저"}))
    return Refusal::no_procedure;
  if (message.has({"WinError 193]", "Win32 application", "Win32-Anwendung", "application Win32",
                   "aplicación Win32", "aplicativo Win32", "applicazione di Win32", "приложением Win32",
                   "Win32 应用", "Win32 應用", "Win32 アプリ", "Win32 응용"}))
    return Refusal::bad_format;
  if (message.has({"WinError 1114]", "initialization routine", "Initialisierungsroutine",
                   "routine d'initialisation", "rutina de inicialización", "rotina de inicialização",
                   "routine di inizializzazione", "инициализации библиотеки", "初始化例程", "初期化ルーチン",
                   "초기화 루틴"}))
    return Refusal::initialization;
  if (message.has({"WinError 182]", "operating system cannot run", "操作系统无法运行"}))
    return Refusal::no_ordinal;
  if (message.has({"WinError 126]", "specified module", "Could not find module", "angegebene Modul",
                   "module spécifié", "módulo especificado", "modulo specificato", "określonego modułu",
                   "указанный модуль", "找不到指定的模", "指定されたモジュール", "지정된 모듈"}))
    return Refusal::no_module;
  return Refusal::unstated;
}

Failure failure_at(const PhraseMatch& hit, const std::string& file) {
  Refusal refusal = refusal_in(Paste(hit.line));
  if (refusal == Refusal::unstated)
    refusal = refusal_in(Paste(last_lines(hit.before, 2) + hit.line + hit.after.substr(0, 200)));
  return {.hit = hit,
          .file = plain_path(file),
          .refusal = refusal,
          .in_torch = is_part_of_torch(file) || while_torch_loads(hit)};
}

std::optional<Failure> find_failure(const Paste& paste) {
  for (const PhraseMatch& hit : paste.find_all({"Error loading \""})) {
    const std::string file = up_to(hit.after, "\"");
    if (lower(file).ends_with(".dll")) return failure_at(hit, file);
  }
  if (const std::optional<PhraseMatch> hit = paste.find({"DLL load failed while importing"}))
    return failure_at(*hit, first_word(hit->after));
  if (const std::optional<PhraseMatch> hit = paste.find({"DLL load failed"})) return failure_at(*hit, "");
  for (const PhraseMatch& hit : paste.find_all({"Could not find module '"})) {
    const std::string file = up_to(hit.after, "'");
    if (contains_any(lower(file), {".dll", ".pyd"})) return failure_at(hit, file);
  }
  // Starting a program gives 193 too, and the other codes come only from loading a library.
  for (const PhraseMatch& hit :
       paste.find_all({"WinError 126]", "WinError 127]", "WinError 1114]", "WinError 193]"})) {
    Failure failure = failure_at(hit, "");
    if (failure.refusal != Refusal::bad_format || contains_any(hit.before, {"ctypes", "load_library"}))
      return failure;
  }
  return std::nullopt;
}

bool is_cuda_dll(const std::string& name) {
  return starts_with_any(name, {"cudnn", "cublas", "cudart", "cufft", "curand", "cusolver", "cusparse",
                                "cupti", "nvrtc", "nvjitlink"});
}

/// Common modules that are no extensions of torch's, so that its version cannot matter to them.
bool is_stranger(const std::string& name) {
  return starts_with_any(name, {"qt", "cv2", "onnx", "_ssl", "_ctypes", "_sqlite", "_imaging", "_multiarray",
                                "_pywrap", "win32", "pyexpat", "_cext", "_rust"});
}

constexpr const char* install_runtime = "Install the latest Microsoft Visual C++ Redistributable (x64).";

Interpretation read_torchs_dll(Interpretation reading, const Failure& failure) {
  const std::string name = file_name(failure.file);
  const auto suggest_cuda = [&] {
    reading.suggests(CauseId::cuda_libraries,
                     "A CUDA library from elsewhere is loaded in place of torch's own.",
                     "Import torch before other packages that use CUDA, and take other CUDA and cuDNN "
                     "folders off PATH.");
  };
  if (failure.refusal == Refusal::initialization) {
    return reading
        .suggests(CauseId::torch_broken,
                  "torch's DLL failed as it started, most often on an old msvcp140.dll.",
                  fmt::format("{} Import torch before PyQt and other packages that bring their own copy.",
                              install_runtime))
        .suggests(CauseId::system_runtime, "The Visual C++ runtime may be older than torch's.",
                  install_runtime);
  }
  if (failure.refusal == Refusal::no_procedure || failure.refusal == Refusal::no_ordinal) {
    if (is_cuda_dll(name)) suggest_cuda();
    return reading.suggests(CauseId::torch_broken,
                            "A DLL that torch depends on was found in another version.",
                            "Import torch before other packages. If it fails alone too, install it in a new "
                            "environment, with no other torch, MKL or CUDA on PATH.");
  }
  reading.suggests(
      CauseId::torch_broken, "A DLL that torch itself depends on is missing.",
      name == "fbgemm.dll"
          ? fmt::format("Install torch 2.4.1 or later: 2.4.0 needs libomp140.x86_64.dll, which it "
                        "does not bring. With any other torch: {}",
                        install_runtime)
          : fmt::format("{} If that is not enough, install torch again in a new environment.",
                        install_runtime));
  if (is_cuda_dll(name)) suggest_cuda();
  if (contains(name, "nvrtc"))
    reading.suggests(CauseId::gpu_driver, "It needs nvcuda.dll, which comes with the driver.");
  return reading;
}

Interpretation read_extensions_dll(Interpretation reading, const Failure& failure) {
  const auto suggest_library = [&] {
    reading.suggests(CauseId::missing_library,
                     "A DLL that it needs was not found; Windows does not say which.",
                     "Install builds of torch and the extension for the same CUDA. From Python 3.8 PATH is "
                     "not searched: name other folders with os.add_dll_directory.");
  };
  if (is_stranger(file_name(failure.file))) {
    return reading.suggests(CauseId::missing_library, "A DLL that it needs is absent, or of another version.",
                            fmt::format("{} Then install the module's package again.", install_runtime));
  }
  switch (failure.refusal) {
    case Refusal::no_procedure:
    case Refusal::no_ordinal:
      return reading
          .suggests(CauseId::torch_version,
                    "It wants a function that a DLL lacks, most often one of torch's.")
          .suggests(CauseId::missing_library,
                    "Another DLL that it needs may have been found in an older version.");
    case Refusal::initialization:
      return reading
          .suggests(CauseId::system_runtime,
                    "The DLL failed as it started, most often on an old msvcp140.dll.", install_runtime)
          .suggests(CauseId::torch_version, "It may have been built against another version of torch.");
    default:
      suggest_library();
      return reading
          .suggests(CauseId::import_order, "torch's DLLs are found only once torch has been imported.")
          .suggests(CauseId::torch_version, "It may have been built against a torch with other DLLs.");
  }
}

/// The dialog's words vary with the language, but a name that MSVC has mangled does not.
Answer read_dialog(const Paste& paste) {
  const std::optional<PhraseMatch> dialog =
      paste.find({"procedure entry point", "Entry Point Not Found", "Prozedureinsprungpunkt",
                  "point d'entrée", "punto de entrada", "ponto de entrada", "очка входа", "程序输入点",
                  "エントリ ポイント", "프로시저 시작 지점"});
  if (!dialog) return std::nullopt;
  std::string rest = after_last(dialog->after.substr(0, dialog->after.find("could not be")), "entry point");
  std::erase(rest, '\n');
  const std::string symbol = first_word(rest.substr(contains(rest, "?") ? rest.find('?') : 0), "_?@$");
  const bool of_torch = contains_any(symbol, {"@c10@", "@at@", "@torch@", "@caffe2@", "@c10d@"}) ||
                        starts_with_any(symbol, {"aoti_torch_", "torch_", "THP"});
  const std::string file = plain_path(dialog->after.substr(0, lower(dialog->after).find(".pyd")));
  Interpretation reading(
      fmt::format("a binary wants {}, which the DLL that was found lacks", demangle(symbol)));
  if (is_cuda_dll(lower(symbol.substr(std::min(symbol.find_first_not_of("?_"), symbol.size())))) ||
      contains(symbol, "@cudnn@"))
    return reading.suggests(CauseId::cuda_libraries,
                            "CUDA libraries of different versions are loaded together.",
                            "Take other CUDA and cuDNN folders off PATH, and import torch first.");
  if (is_part_of_torch(file.substr(0, file.find(".dll"))))
    return reading.suggests(CauseId::torch_broken,
                            "One of torch's own DLLs has met a DLL of another version.");
  if (!of_torch) return std::nullopt;
  return reading.suggests(CauseId::torch_version, "It was built against another version of torch.");
}

}  // namespace

Answer read_windows(const Paste& paste) {
  if (Answer answer = read_dialog(paste)) return answer;
  if (const std::optional<PhraseMatch> hit = paste.find({".dll conflicts with this version of Python"}))
    return Interpretation(hit->line).suggests(CauseId::python_abi,
                                              "The module was built for another Python.");
  const std::optional<Failure> failure = find_failure(paste);
  if (!failure) return std::nullopt;
  Interpretation reading(failure->hit.line);
  if (failure->refusal == Refusal::not_binaries) {
    return reading.suggests(CauseId::unknown,
                            "Windows refused the file for a reason that lies outside the binaries.",
                            "Mend what the message names: the paging file, a security policy, or the path.");
  }
  if (failure->refusal == Refusal::bad_format) {
    reading.suggests(CauseId::platform, "A DLL is for another processor than this Python, or is damaged.",
                     "Use a 64-bit Python, and install the package again with it and --no-cache-dir.");
    if (failure->in_torch) reading.suggests(CauseId::torch_broken, "One of torch's files may be cut short.");
    return reading;
  }
  return failure->in_torch ? read_torchs_dll(reading, *failure) : read_extensions_dll(reading, *failure);
}

}  // namespace matrix::messages
