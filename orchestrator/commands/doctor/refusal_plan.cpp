#include "commands/doctor/refusal_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/search/fixes.hpp"
#include "diagnose/refused_install.hpp"
#include "diagnose/wording.hpp"
#include "fixes/torch_needs.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

using Requirements = std::vector<Requirement>;

/// The Pythons that are tried for a release, in the order in which they are recommended.
Strings pythons_to_try() { return {"3.12", "3.11", "3.10", "3.13", "3.9", "3.14", "3.8"}; }

/// These requirements without the ranges of those that pass `test`.
Requirements loosened(Requirements all, const std::function<bool(const std::string&)>& test) {
  for (Requirement& one : all) {
    if (test(one.name)) one = Requirement::lenient(one.name);
  }
  return all;
}

class RefusalPlanner {
 public:
  RefusalPlanner(const CheckServices& services, const std::string& text, const PastedSet& set,
                 Findings& found)
      : services_(services), set_(set), found_(found), refusal_(read_refused_install(text)) {
    if (contains(text, "No solution found")) installer_.program = Installer::Program::uv;
  }

  void plan() {
    if (cause_.id == CauseId::no_wheel) {
      if (refusal_.absent && refusal_.absent->url.empty() && !suggests(CauseId::platform))
        supply(*refusal_.absent);
    } else if (std::ranges::any_of(refusal_.needs, [](const RefusedInstall::Need& need) {
                 return !need.installed.empty();
               })) {
      restore();
    } else if (!refusal_.needs.empty()) {
      loosen();
    }
  }

 private:
  void offer(const std::string& advice, const std::vector<Install>& installs) {
    set_fix(cause_, advice, installs, installer_);
    found_.install = cause_.install;
    found_.command = cause_.command;
  }

  /// Offers the newest sound set that meets these requirements. Returns whether there is one.
  bool try_request(const Requirements& wanted, const std::string& advice) {
    if (std::ranges::any_of(wanted, [](const Requirement& one) { return !one.url.empty(); })) return false;
    IndexClient client(services_, services_.pythons.get(python_));
    Request request{.packages = wanted, .tolerated = Severity::mild};
    if (const std::string variant = variant_of(request.torch().specifier.pinned()); !variant.empty())
      request.indexes = client.with_variant({}, variant).value_or(Indexes());
    SetQuery query{.indexes = request.indexes};
    for (const Requirement& one : wanted) query.requirements.push_back(one.text);
    Install resolved{.from = options_of(request.indexes)};
    try {
      for (const Package& one : client.solve(query)) {
        if (request.named(one.name) != nullptr || one.name == "torch")
          resolved.requirements.push_back(pin_of(one));
      }
      // A search would add torch to a set that has none.
      if (std::ranges::count(resolved.requirements, "torch", required_name) == 0) {
        offer(advice, {resolved});
        return true;
      }
      Budget budget = fix_budget();
      const std::optional<Solution> solution = search_indexes(services_, client, request, budget).solution;
      if (solution) offer(advice, installs_of(*solution, services_.machine().stated));
      return solution.has_value();
    } catch (const NotPublished&) {
      return false;
    } catch (const OverBudget&) {
      offer(advice + " (they resolve, but are too large to be read here; `matrix find` reads them)",
            {resolved});
      return true;
    }
  }

  bool suggests(CauseId id) const { return std::ranges::count(found_.findings, id, &Cause::id) > 0; }

  /// The requirements conflict. What the packages disagree on gives way first, and then the packages.
  void loosen() {
    const Requirements all = refusal_.packages();
    Strings disputed;
    for (const RefusedInstall::Need& need : refusal_.needs) append_once(disputed, need.wanted.name);
    const auto is_disputed = [&](const std::string& name) { return contains(disputed, name); };
    const auto is_other = [&](const std::string& name) { return !is_disputed(name); };
    const bool pins_disputed = std::ranges::any_of(all, is_disputed, &Requirement::name);
    if (pins_disputed &&
        try_request(loosened(all, is_disputed),
                    fmt::format("Take the {} that the other packages ask for, and change the pin to match",
                                listed(disputed))))
      return;
    if (!try_request(loosened(all, is_other),
                     "Take these releases, which go together, and change the pins to match") &&
        pins_disputed)
      try_request(loosened(all, [](const std::string&) { return true; }),
                  "Take the newest releases that go together, and change the pins to match");
  }

  /// An install has replaced what other packages need.
  void restore() {
    Requirements users;
    Requirements newer_users;
    Strings needed;
    const std::string torch = set_.version_of("torch");
    const bool is_of_torch =
        std::ranges::count(refusal_.needs, "torch",
                           [](const RefusedInstall::Need& need) { return need.wanted.name; }) > 0;
    for (const RefusedInstall::Need& need : refusal_.needs) {
      if (need.installed.empty() || (is_of_torch && need.wanted.name != "torch") || !need.wanted.url.empty())
        continue;
      const Requirement user = Requirement::lenient(need.user);
      const std::string version = public_version(user.specifier.pinned());
      append_once(needed, need.wanted.name + need.wanted.specifier.text());
      if (version.empty() || std::ranges::count(users, user.name, &Requirement::name) > 0) continue;
      users.push_back(user);
      newer_users.push_back(Requirement::lenient(user.name + ">=" + version));
    }
    if (is_of_torch && !torch.empty() && !users.empty()) {
      for (const char* name : {"torchvision", "torchaudio"}) {
        if (set_.version_of(name).empty() || std::ranges::count(users, name, &Requirement::name) > 0)
          continue;
        for (Requirements* some : {&users, &newer_users}) some->push_back(Requirement::lenient(name));
      }
      newer_users.push_back(Requirement::lenient("torch==" + torch));
      if (try_request(newer_users,
                      fmt::format("Keep torch {}, and install the releases that take it", torch)) ||
          try_request(users, "Go back to the torch that these packages ask for"))
        return;
    }
    if (!needed.empty() && can_solve(needed))
      offer(fmt::format("Install {} again", listed(needed)), {{needed}});
  }

  bool can_solve(const Strings& requirements) const {
    try {
      IndexClient(services_, services_.pythons.get(python_))
          .solve({.requirements = requirements, .options = {"--no-deps"}});
      return true;
    } catch (const NotPublished&) {
      return false;
    }
  }

  /// The newest release that meets the requirement and has a wheel for this Python on the default index.
  std::optional<Package> wheel_on(const std::string& python, const std::string& requirement) const {
    return IndexClient(services_, services_.pythons.get(python))
        .newest(requirement, {}, {"--only-binary", ":all:"});
  }

  /// The install of one release, with the index of its variant and with what a torch does not declare.
  Install install_of(const std::string& name, const std::string& version) const {
    Install install = name == "torch" ? install_of_torch("==" + public_version(version)) : Install{{name}};
    install.requirements.front() = name + "==" + version;
    if (const std::string variant = variant_of(version); !variant.empty())
      install.from.extra_indexes = {variant_index(services_.tools, variant)};
    return install;
  }

  /// No file was found for one requirement.
  void supply(const Requirement& absent) {
    const std::string pinned = absent.specifier.pinned();
    const std::string variant = variant_of(pinned);
    const Strings offered = refusal_.offered.value_or(Strings());
    if (!local_version(pinned).empty() && variant.empty()) return;
    // The builds of all variants are for the same Pythons.
    const std::string plain =
        absent.name + (variant.empty() ? absent.specifier.text() : "==" + public_version(pinned));
    const bool is_too_old = !offered.empty() && !pinned.empty() &&
                            version_less(public_version(pinned), public_version(offered.front()));
    const bool lacks_index = !variant.empty() && !suggests(CauseId::python_abi) &&
                             std::ranges::count(offered, variant, variant_of) == 0;
    if (!offered.empty() && !is_too_old && !lacks_index) return take_nearest(absent, offered);
    const std::string stated = refusal_.asked_no_index ? python_ : set_.listing.python;
    const std::optional<Package> own = stated.empty() ? std::nullopt : wheel_on(stated, plain);
    if (own && variant.empty()) {
      return offer(fmt::format("The default index has this wheel for Python {} on {}. If that is your "
                               "platform, install without the index that was used",
                               stated, services_.machine().platform().text()),
                   {install_of(absent.name, own->version)});
    }
    if (lacks_index && !is_too_old && (own || stated.empty())) return add_index(absent);
    for (const std::string& python : pythons_to_try()) {
      if (const std::optional<Package> wheel = python == stated ? std::nullopt : wheel_on(python, plain))
        return change_python(python, install_of(absent.name, variant.empty() ? wheel->version : pinned));
    }
  }

  /// pip has listed the releases that it could install.
  void take_nearest(const Requirement& absent, const Strings& offered) {
    const std::string wanted = public_version(absent.specifier.pinned());
    const auto next = std::ranges::find_if(
        offered, [&](const std::string& one) { return !wanted.empty() && !version_less(one, wanted); });
    const std::string& version = next == offered.end() ? offered.back() : *next;
    if (Version::parse(version))
      offer("Take the nearest release that the installer found, and change the pin to match",
            {install_of(absent.name, version)});
  }

  void add_index(const Requirement& absent) {
    const std::string version = absent.specifier.pinned();
    const std::string variant = variant_of(version);
    IndexClient client(services_, services_.pythons.get(python_));
    const bool answers = client.with_variant({}, variant).has_value();
    if (answers && client.newest_of_variant(absent.text, variant))
      return offer("Add the index that has the builds for " + variant, {install_of(absent.name, version)});
    const std::string release = public_version(version);
    // The default index has the builds for CUDA only on Linux.
    const bool has_plain = services_.machine().system == System::gnu_linux && variant.starts_with("cu") &&
                           wheel_on(python_, absent.name + "==" + release);
    if (has_plain) {
      offer(fmt::format(
                "{}. On Linux, take the default index's build of that release, and pin {}=={}",
                answers ? fmt::format("PyTorch's index has no {} either", absent.text)
                        : fmt::format("The index for {}, which may have it, did not answer here", variant),
                absent.name, release),
            {install_of(absent.name, release)});
    } else if (!answers) {
      offer(fmt::format("Add the index that has the builds for {}, which did not answer here", variant),
            {install_of(absent.name, version)});
    }
  }

  void change_python(const std::string& python, const Install& install) {
    const std::string folder = ".venv-" + python;
    installer_ = installer_of(services_.tools, folder, false);
    offer(
        fmt::format("Make an environment of Python {}, which has that wheel, and install the rest there too",
                    python),
        {install});
    const std::string command = shell_command({installer_.executable.empty() ? "uv" : installer_.executable,
                                               "venv", "--seed", "--python", python, folder}) +
                                " && " + cause_.command;
    cause_.fix = replace_all(cause_.fix, cause_.command, command);
    found_.command = cause_.command = command;
  }

  const CheckServices& services_;
  const PastedSet& set_;
  Findings& found_;
  Cause& cause_ = found_.findings.front();
  const RefusedInstall refusal_;
  const std::string python_ =
      set_.listing.python.empty() ? services_.pythons.default_version() : set_.listing.python;
  Installer installer_ = installer_on_path(services_.tools);
};

}  // namespace

void add_plan_for_refusal(const CheckServices& services, const std::string& text, const PastedSet& set,
                          Findings& found) {
  try {
    RefusalPlanner(services, text, set, found).plan();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error& trouble) {
    check_interrupt();
    services.listener(Event::note(fmt::format("note: no command was looked for: {}", trouble.what())));
  }
}

}  // namespace matrix
