#include "services/tools/toolbox.hpp"

#include "system/signals/signals.hpp"

namespace matrix {
namespace {

StringMap matching(const StringMap& variables, const Strings& patterns) {
  StringMap kept;
  for (const auto& [name, value] : variables) {
    if (matches_any(patterns, name)) kept[name] = value;
  }
  return kept;
}

StringMap scrub(const StringMap& own) {
  // Who and where the user is, the way to the network, and facts of the hardware.
  StringMap env = matching(own, {"HOME", "USER", "LOGNAME", "LANG", "LC_*", "TZ", "TMPDIR", "XDG_*",
                                 "*_proxy", "*_PROXY", "SSL_CERT_*", "SSL_CLIENT_CERT", "*_CA_BUNDLE",
                                 "GIT_SSL_CAINFO", "CUDA_HOME", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"});
  env.merge(gpu_settings(own));
  env["PATH"] = lookup(own, "PATH", "/usr/local/bin:/usr/bin:/bin");
  env["LANG"] = lookup(own, "LANG", "C.UTF-8");
  // Messages stay untranslated in any locale, since the kind of a failure is read from them.
  env["LANGUAGE"] = "C";
  env["PYTHONNOUSERSITE"] = "1";
  return env;
}

StringMap index_settings(const StringMap& own) {
  StringMap env = matching(own, {"UV_INDEX*",
                                 "UV_DEFAULT_INDEX",
                                 "UV_EXTRA_INDEX_URL",
                                 "UV_FIND_LINKS",
                                 "UV_OFFLINE",
                                 "UV_HTTP_*",
                                 "UV_INSECURE_HOST",
                                 "UV_KEYRING_PROVIDER",
                                 "UV_CREDENTIALS_DIR",
                                 "UV_PREVIEW*",
                                 "PYTHON_KEYRING_*",
                                 "KEYRING_*",
                                 "DBUS_SESSION_BUS_ADDRESS",
                                 "UV_CONFIG_FILE",
                                 "UV_NO_CONFIG",
                                 "UV_CACHE_DIR",
                                 "UV_EXCLUDE_NEWER",
                                 "UV_PYTHON_INSTALL_*",
                                 "UV_PYTHON_DOWNLOADS",
                                 "UV_NATIVE_TLS",
                                 "UV_SYSTEM_CERTS",
                                 "NETRC",
                                 "CONDARC",
                                 "MAMBARC",
                                 "CONDA_OVERRIDE_*",
                                 "CONDA_CHANNEL_ALIAS",
                                 "*_SSL_VERIFY",
                                 "CCACHE_*"});
  // uv runs in another folder.
  if (const std::string file = lookup(own, "UV_CONFIG_FILE"); !file.empty())
    env["UV_CONFIG_FILE"] = fs::absolute(file);
  return env;
}

Secrets with_dependency_requirements(Secrets secrets, const StringMap& own) {
  secrets.learn(own);
  return secrets;
}

fs::path default_cache(const StringMap& own) {
  const fs::path base = lookup(own, "XDG_CACHE_HOME", lookup(own, "HOME", ".") + "/.cache");
  return lookup(own, "MATRIX_CACHE", base / "matrix");
}

}  // namespace

StringMap gpu_settings(const StringMap& variables) {
  return matching(variables, {"*_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_MPS_PIPE_DIRECTORY",
                              "GPU_DEVICE_ORDINAL", "HSA_OVERRIDE_GFX_VERSION*"});
}

Toolbox::Toolbox(const fs::path& cache_root, const Secrets& secrets, const StringMap& variables,
                 Listener downloads)
    : own(overlaid(own_environment(), variables)),
      scrubbed(scrub(own)),
      installer(overlaid(scrubbed, index_settings(own))),
      runner(with_dependency_requirements(secrets, own)),
      cache(cache_root.empty() ? default_cache(own) : cache_root, runner.secrets()),
      network(Network::from(own)) {
  network.listener = std::move(downloads);
}

NoVerdict current_obstacle() {
  try {
    throw;
  } catch (const Interrupted&) {
    throw;
  } catch (const BadInput&) {
    throw;
  } catch (const InfrastructureError& trouble) {
    return {trouble.state(), trouble.what()};
  } catch (const fs::filesystem_error& failure) {
    return {State::error, failure.path1().string() + ": " + failure.code().message()};
  } catch (const std::exception& failure) {
    return {State::error, failure.what()};
  }
}

}  // namespace matrix
