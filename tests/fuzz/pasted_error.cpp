// Any text gets at least one finding, and only causes that exist. It also passes the masking of secrets.

#include <algorithm>

#include "diagnose/explain.hpp"
#include "diagnose/refused_install.hpp"
#include "diagnose/stated_versions.hpp"
#include "input.hpp"
#include "text/secrets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace matrix;
  const std::string_view text = as_text(data, size);
  const Findings answer = explain_text(text);
  require(!answer.findings.empty());
  for (const Cause& cause : answer.findings) require(!cause.summary.empty() && !cause.fix.empty());
  binary_named_in(text);
  stated_versions(text);
  read_refused_install(text).packages();
  mask_urls(text);
  return 0;
}
