// What Python says of a module or a name that another package lacks.

#include <algorithm>

#include "diagnose/messages/messages.hpp"
#include "diagnose/missing_names.hpp"
#include "fixes/torch_needs.hpp"

namespace matrix::messages {

Answer read_absent_module(const Paste& paste) {
  constexpr std::string_view phrase = "No module named '";
  const std::optional<PhraseMatch> hit = paste.find({phrase});
  if (!hit || !contains(hit->line, phrase)) return std::nullopt;
  const std::size_t start = hit->line.find(phrase) + phrase.size();
  const std::string module = hit->line.substr(start, hit->line.find('\'', start) - start);
  if (contains(module, ".") || (!paste.has({"torch"}) && requirement_for_module(module).empty()))
    return std::nullopt;
  return Interpretation(hit->line).suggests(
      CauseId::missing_module, fmt::format("The code imports {}, which no installed package has.", module),
      advice_for_module(module));
}

Answer read_missing_name(std::string_view text, const ReleasesWith& releases_with) {
  const std::optional<ImportFault> fault = missing_name_in(text);
  if (!fault) return std::nullopt;
  const std::string provider = fault->name.substr(0, fault->name.find('.'));
  // A module's `__getattr__` only passes on what its caller asked for.
  const auto user = std::find_if(fault->chain.rbegin(), fault->chain.rend(), [&](const std::string& place) {
    return !contains(replace_all(place, "\\", "/"), fmt::format("-packages/{}/", provider));
  });
  const bool is_own = user - fault->chain.rbegin() > 1;
  const std::string releases = provider == "torch" && releases_with ? releases_with(fault->name) : "";
  // These stand on torch, though a short message need not name it.
  static const Strings family = split(
      "accelerate bitsandbytes deepspeed diffusers flash_attn peft sglang timm transformers triton trl vllm "
      "xformers",
      ' ');
  const bool is_of_torch = contains(family, provider) || contains(lower(std::string(text)), "torch");
  if (releases.empty() && (is_own || !is_of_torch)) return std::nullopt;
  Interpretation reading(fmt::format("the installed {} has no {}", provider, fault->name));
  if (is_own) {
    return reading
        .suggests(CauseId::torch_broken,
                  "torch misses a name of its own, so its files may be of different releases.")
        .suggests(CauseId::shadowed_install,
                  "Two releases of torch may have been installed over one another.");
  }
  if (user != fault->chain.rend()) reading.proves("it is used at " + *user);
  if (releases.empty()) {
    const std::string place = user == fault->chain.rend() ? "" : replace_all(*user, "\\", "/");
    const std::size_t site = place.rfind("-packages/");
    const std::string importer =
        site == std::string::npos ? ""
                                  : place.substr(site + 10, place.find_first_of("/.", site + 10) - site - 10);
    return reading.suggests(
        CauseId::python_api,
        fmt::format("The code uses {}, which this release of {} does not have.", fault->name, provider),
        fmt::format("Install releases of the same age of {} and of the package that uses it; {} names them.",
                    provider,
                    importer.empty()
                        ? "`matrix doctor`"
                        : fmt::format("`matrix doctor`, or `matrix find {} {}`,", importer, provider)));
  }
  return reading.suggests(
      CauseId::python_api,
      fmt::format("The code uses {}, which only torch {} can give it.", fault->name, releases),
      fmt::format("Install torch {}, or a release of the package that fits this torch.", releases));
}

}  // namespace matrix::messages
