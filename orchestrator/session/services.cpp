#include "session/services.hpp"

#include "services/host/machine.hpp"
#include "services/project_files/pip_settings.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

Secrets with_addresses(Secrets secrets, const Strings& addresses) {
  secrets.learn_urls(join(addresses, " "));
  secrets.learn_references(join(addresses, " "), own_environment());
  return secrets;
}

}  // namespace

Services::Services(const MatrixOptions& options, const Secrets& secrets, const Listener& unmasked, Lock lock)
    : tools(options.cache, with_addresses(secrets, options.addresses),
            uv_variables_for(own_pip_settings(), own_environment()),
            [this](const Event& event) { listener(event); }),
      listener([this, unmasked](Event event) {
        if (event.kind != Event::Kind::ended) event.text = this->secrets().mask(event.text);
        unmasked(event);
      }),
      machine(detect_machine().as_stated(options.machine)),
      recorder_(tools.cache, this->secrets(), std::move(lock), options.refresh),
      pythons_(tools, agent_, options.missing_python),
      analyzer_(tools, listener, options.imports) {
  catch_interrupts();
}

}  // namespace matrix
