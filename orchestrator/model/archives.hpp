#pragma once

// The JSON documents inside container images and conda packages. Each parser throws std::exception for a text
// that is not such a document.

#include "text/text.hpp"

namespace matrix {

/// A reference from one document of an image to a file of the image.
struct ImageBlob {
  std::string path;        ///< The file's path in the archive or the layout.
  std::uint64_t size = 0;  ///< 0 if the document does not say.
  std::string tag;
  std::string platform;  ///< As in "linux/amd64"; empty if the document does not say.
};

/// A list of images, or the parts of one image.
struct ImageManifest {
  std::vector<ImageBlob> images;  ///< For an index, the manifests that it lists.
  ImageBlob config;
  std::vector<ImageBlob> layers;  ///< The lowest comes first.
  Strings tags;
};

/// How a container is started.
struct ImageConfig {
  StringMap variables;
  Strings command;
  std::string user;
  std::string folder;    ///< The working directory.
  std::string system;    ///< "linux"
  Strings layer_hashes;  ///< The SHA-256 of each layer without its compression.
};

/// Reads an OCI index or manifest.
ImageManifest parse_oci_manifest(std::string_view json);
/// Reads the manifest.json of `docker save`, which has an entry for each image.
std::vector<ImageManifest> parse_docker_manifest(std::string_view json);
/// Reads an image's configuration, or the config.json of an unpacked bundle.
ImageConfig parse_image_config(std::string_view json);

/// The specs that a conda package's info/index.json depends on.
Strings parse_conda_depends(std::string_view json);
/// The path and the size of each file in a conda package's info/paths.json.
std::vector<std::pair<std::string, std::uint64_t>> parse_conda_paths(std::string_view json);

}  // namespace matrix
