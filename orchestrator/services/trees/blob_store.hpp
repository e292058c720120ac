#pragma once

#include "model/archives.hpp"
#include "services/trees/layer.hpp"

namespace matrix {

/// The files of an image: its manifests, its configuration and its layers. A file that is missing or damaged
/// throws BadBinary.
class BlobStore {
 public:
  virtual ~BlobStore() = default;

  /// The size of a file; empty if the image does not have it.
  virtual std::optional<std::uint64_t> size_of(const std::string& path) const = 0;
  /// The bytes of a manifest or a configuration.
  virtual std::string text(const std::string& path) const = 0;
  /// Reads a layer, and holds its bytes to the hash in its name. A layer that has none there, and is not
  /// compressed, is held to `plain_hash`, unless that is empty.
  virtual std::shared_ptr<const Layer> layer(const std::string& path, const std::string& plain_hash) = 0;
};

/// Opens an image's folder, or its archive, which may be compressed. Returns null for an archive that holds
/// anything else than an image.
std::unique_ptr<BlobStore> open_blob_store(const fs::path& path, const Cache& cache, ArchiveUse& use);

/// The SHA-256 that a file's path gives, as in "blobs/sha256/HASH" and "HASH.tar". Empty if it gives none.
std::string hash_in_path(const std::string& path);

}  // namespace matrix
