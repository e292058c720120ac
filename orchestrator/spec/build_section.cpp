#include "spec/build_section.hpp"

#include "spec/values.hpp"

namespace matrix {
namespace {

BuildVariant read_variant(const Node& node, const fs::path& base) {
  node.allow_keys({"requires", "args", "env", "produces", "device-code"});
  return {node.key(),     read_requirements(node, base), read_words(node, "args"),
          read_env(node), node.texts_of("produces"),     node.texts_of("device-code")};
}

const Strings& build_keys() {
  static const Strings keys{"kind",         "requires",   "args",    "command",  "env",
                            "folder",       "submodules", "timeout", "produces", "device-code",
                            "min-gpu-arch", "repair",     "stamp",   "variants"};
  return keys;
}

}  // namespace

void allow_keys_beside_build(const Node& node, const Strings& keys) {
  for (const std::string& key : build_keys()) {
    if (const Node* misplaced = contains(keys, key) ? nullptr : node.find(key))
      misplaced->fail("'" + key + "' belongs in the recipe's 'build'");
  }
  node.allow_keys(keys);
}

Build read_build(const Node& node, const fs::path& base) {
  node.allow_keys(build_keys());
  Build build{
      .requirements = read_requirements(node, base), .args = read_words(node, "args"), .env = read_env(node)};
  const Node* command = node.find("command");
  const std::string kind = node.text_of("kind", command != nullptr ? "command" : "wheel");
  if (const Node* given = node.find("kind"))
    given->require_known("kind", kind, {"wheel", "cmake", "command"});
  if (kind == "cmake") build.kind = BuildKind::cmake;
  if (kind == "command") {
    build.kind = BuildKind::command;
    read_command(node.at("command"), build.command, build.script);
  } else if (command != nullptr) {
    command->fail("'command' needs 'kind: command'");
  }
  if (const Node* folder = node.find("folder")) {
    build.folder = folder->text();
    if (build.folder.starts_with('/') || contains(split(build.folder, '/'), "..")) {
      folder->fail("'folder' must lie inside the source tree");
    }
  }
  if (const Node* submodules = node.find("submodules")) build.submodules = submodules->flag();
  if (const Node* timeout = node.find("timeout")) build.timeout = timeout->positive_number();
  build.produces = node.texts_of("produces");
  build.device_code = node.texts_of("device-code");
  if (const Node* floor = node.find("min-gpu-arch")) {
    build.min_gpu_arch = floor->text();
    if (!matches_any({"[1-9].[0-9]", "[1-9][0-9].[0-9]"}, build.min_gpu_arch))
      floor->fail("'min-gpu-arch' must be a compute capability, such as 7.0");
  }
  if (const Node* repair = node.find("repair"))
    read_command(*repair, build.repair_command, build.repair_script);
  if (const Node* stamp = node.find("stamp")) {
    build.stamp = stamp->flag();
    if (build.stamp && build.kind == BuildKind::cmake && node.find("repair") == nullptr)
      stamp->fail("'stamp' needs a wheel, and 'kind: cmake' makes none");
  }
  if (const Node* variants = node.find("variants")) {
    for (const Node& member : variants->members()) build.variants.push_back(read_variant(member, base));
  }
  return build;
}

}  // namespace matrix
