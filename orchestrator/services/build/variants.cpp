#include "services/build/variants.hpp"

#include <algorithm>
#include <utility>

#include "packages/version.hpp"

namespace matrix {

Strings variant_names(const std::string& variant, const TorchFacts& torch, bool with_cuda) {
  if (!torch.cuda.empty() && !with_cuda) return {"cpu"};
  Strings names{variant.empty() ? local_version(torch.version) : variant};
  if (!torch.cuda.empty()) {
    append(names, {"cuda", "cu" + replace_all(torch.cuda, ".", "")});
  } else if (!starts_with_any(names[0], {"rocm", "xpu"})) {
    names.emplace_back("cpu");
  }
  return names;
}

Build for_variant(Build build, const Strings& names) {
  for (const BuildVariant& variant : std::exchange(build.variants, {})) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return matches(variant.pattern, name); }))
      continue;
    append(build.requirements, variant.requirements);
    append(build.args, variant.args);
    append(build.produces, variant.produces);
    append(build.device_code, variant.device_code);
    build.env = overlaid(build.env, variant.env);
  }
  return build;
}

}  // namespace matrix
