#include "model/archives.hpp"

#include "model/json/fields.hpp"

namespace matrix {
namespace {

/// The value under a key. Images write null for much that is not set, which counts as absent.
const Json& member_of(const Json& object, const char* key) {
  static const Json absent;
  const auto found = object.is_object() ? object.find(key) : object.end();
  return found == object.end() ? absent : *found;
}

template <class Value>
Value value_under(const Json& object, const char* key) {
  const Json& value = member_of(object, key);
  return value.is_null() ? Value() : value.get<Value>();
}

ImageBlob blob_of(const Json& descriptor) {
  const Json& platform = member_of(descriptor, "platform");
  return {"blobs/" + replace_all(descriptor.at("digest").get<std::string>(), ":", "/"),
          value_under<std::uint64_t>(descriptor, "size"),
          value_under<std::string>(member_of(descriptor, "annotations"), "org.opencontainers.image.ref.name"),
          platform.is_null() ? ""
                             : value_under<std::string>(platform, "os") + '/' +
                                   value_under<std::string>(platform, "architecture")};
}

}  // namespace

ImageManifest parse_oci_manifest(std::string_view json) {
  const Json document = parse_json(json);
  ImageManifest manifest;
  for (const Json& image : member_of(document, "manifests")) manifest.images.push_back(blob_of(image));
  for (const Json& layer : member_of(document, "layers")) manifest.layers.push_back(blob_of(layer));
  if (document.contains("config")) manifest.config = blob_of(document.at("config"));
  return manifest;
}

std::vector<ImageManifest> parse_docker_manifest(std::string_view json) {
  std::vector<ImageManifest> manifests;
  for (const Json& image : parse_json(json)) {
    ImageManifest& manifest = manifests.emplace_back(ImageManifest{
        .config = {image.at("Config").get<std::string>()}, .tags = value_under<Strings>(image, "RepoTags")});
    for (const std::string& path : value_under<Strings>(image, "Layers")) manifest.layers.push_back({path});
  }
  return manifests;
}

ImageConfig parse_image_config(std::string_view json) {
  const Json document = parse_json(json);
  const Json& image = member_of(document, "config");
  const Json& bundle = member_of(document, "process");
  ImageConfig config{
      .command = value_under<Strings>(image, "Entrypoint"),
      .user = value_under<std::string>(image, "User"),
      .folder = value_under<std::string>(image, "WorkingDir") + value_under<std::string>(bundle, "cwd"),
      .system = value_under<std::string>(document, "os")};
  append(config.command, value_under<Strings>(image, "Cmd"));
  append(config.command, value_under<Strings>(bundle, "args"));
  for (const Strings& assignments :
       {value_under<Strings>(image, "Env"), value_under<Strings>(bundle, "env")}) {
    for (const std::string& one : assignments)
      config.variables[one.substr(0, one.find('='))] = one.substr(one.find('=') + 1);
  }
  for (const std::string& digest : value_under<Strings>(member_of(document, "rootfs"), "diff_ids"))
    config.layer_hashes.push_back(digest.starts_with("sha256:") ? digest.substr(digest.find(':') + 1) : "");
  return config;
}

Strings parse_conda_depends(std::string_view json) {
  return value_under<Strings>(parse_json(json), "depends");
}

std::vector<std::pair<std::string, std::uint64_t>> parse_conda_paths(std::string_view json) {
  std::vector<std::pair<std::string, std::uint64_t>> paths;
  parse_json(json, "paths", [&](const Json& file) {
    if (value_under<std::string>(file, "path_type") != "directory")
      paths.emplace_back(file.at("_path").get<std::string>(),
                         value_under<std::uint64_t>(file, "size_in_bytes"));
  });
  return paths;
}

}  // namespace matrix
