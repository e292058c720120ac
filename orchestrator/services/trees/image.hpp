#pragma once

#include "model/archives.hpp"
#include "model/event.hpp"
#include "services/trees/layer.hpp"

namespace matrix {

/// The layers of a container image, with the way in which it is started.
struct Image {
  std::vector<std::shared_ptr<const Layer>> layers;  ///< The lowest comes first.
  ImageConfig config;
};

/// Which of the images in an archive or a layout is meant.
struct ImageChoice {
  std::string tag;  ///< Empty if there is only one.
  std::string cpu;  ///< The processor to prefer where an image was built for several, such as "x86_64".
};

/// Whether the folder is an OCI layout, or an unpacked archive of `docker save`.
bool is_image_folder(const fs::path& folder);

/// Reads an image from an archive of `docker save`, or from an OCI layout or its archive. Any other tar
/// archive counts as an image of that one layer. Nothing is written outside the cache. Throws BadBinary for
/// an image that is damaged or past the ArchiveLimits, and BadInput if `choice` does not single out one.
Image read_image(const fs::path& path, const ImageChoice& choice, const Cache& cache,
                 const Listener& listener);

}  // namespace matrix
