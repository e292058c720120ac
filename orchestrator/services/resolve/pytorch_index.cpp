#include "services/resolve/pytorch_index.hpp"

#include "packages/url.hpp"

namespace matrix {
namespace {

constexpr const char* official_root = "https://download.pytorch.org/whl/";

}  // namespace

std::string variant_index(const Toolbox& tools, const std::string& variant, Channel channel) {
  std::string url = lookup(tools.own, "MATRIX_TORCH_INDEX", official_root);
  if (!url.ends_with('/')) url += '/';
  if (channel != Channel::release) url += channel == Channel::test ? "test/" : "nightly/";
  return variant.empty() ? url : url + variant + "/";
}

std::optional<std::string> cpu_index_beside(const Toolbox& tools, const std::string& url) {
  for (const std::string& root : {variant_index(tools, ""), std::string(official_root)}) {
    if ((Url(url).anonymous() + "/").starts_with(Url(root).anonymous())) return root + "cpu/";
  }
  return std::nullopt;
}

}  // namespace matrix
