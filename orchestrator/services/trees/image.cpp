#include "services/trees/image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "services/trees/blob_store.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// An index may list another index, but real images go no deeper than this.
constexpr int index_depth_limit = 4;

class ImageReader {
 public:
  ImageReader(BlobStore& store, std::string name, const ImageChoice& choice)
      : store_(store), name_(std::move(name)), choice_(choice) {}

  Image read(const Listener& listener) {
    const ImageManifest manifest = store_.size_of("manifest.json") ? docker_manifest() : oci_manifest();
    Image image{.config = parsed(manifest.config.path, parse_image_config)};
    if (!image.config.system.empty() && image.config.system != "linux")
      throw BadInput(
          fmt::format("{} is an image of {}, and only those of Linux are read", name_, image.config.system));
    if (manifest.layers.size() > ArchiveLimits::layers)
      throw BadBinary(fmt::format("{} is past the limit of {} layers", name_, ArchiveLimits::layers));
    std::uint64_t bytes = 0;
    for (const ImageBlob& layer : manifest.layers) {
      const std::optional<std::uint64_t> size = store_.size_of(layer.path);
      if (!size || (layer.size != 0 && layer.size != *size))
        throw BadBinary(fmt::format("{} is damaged: {} {}", name_, layer.path,
                                    size ? "has another size than its manifest says" : "is missing"));
      bytes += *size;
    }
    listener(Event::note(fmt::format("reading {}: {}, {}", name_, counted(manifest.layers.size(), "layer"),
                                     byte_size(bytes))));
    const Strings& hashes = image.config.layer_hashes;
    for (std::size_t i = 0; i < manifest.layers.size(); ++i)
      image.layers.push_back(store_.layer(manifest.layers[i].path, i < hashes.size() ? hashes[i] : ""));
    return image;
  }

 private:
  template <class Document>
  Document parsed(const std::string& path, Document (&parse)(std::string_view)) const {
    const std::string text = store_.text(path);
    if (const std::string hash = hash_in_path(path); !hash.empty() && hash != sha256(text))
      throw BadBinary(fmt::format("{} is damaged: {} does not have its hash", name_, path));
    try {
      return parse(text);
    } catch (const std::exception&) {
      // The parser's message quotes the document, which may hold a password among the image's variables.
      throw BadBinary(fmt::format("{} is damaged: {} is not the JSON of an image", name_, path));
    }
  }

  /// Whether the user's tag names an image that is tagged as in "registry/app:1.0".
  bool is_chosen(const std::string& tag) const {
    return tag == choice_.tag || tag.ends_with(':' + choice_.tag) || tag.ends_with('/' + choice_.tag);
  }

  [[noreturn]] void refuse_choice(const Strings& tags) const {
    if (tags.empty())
      throw BadInput(name_ +
                     (choice_.tag.empty() ? " holds no image, or several without tags" : " has no tags"));
    throw BadInput(fmt::format("{} holds the images {}; name one, as in {}:{}", name_, join(tags, ", "),
                               name_, tags.front()));
  }

  ImageManifest docker_manifest() const {
    std::vector<ImageManifest> manifests = parsed("manifest.json", parse_docker_manifest);
    Strings tags;
    for (const ImageManifest& one : manifests) append(tags, one.tags);
    std::erase_if(manifests, [&](const ImageManifest& one) {
      return !choice_.tag.empty() &&
             std::ranges::none_of(one.tags, [&](const std::string& tag) { return is_chosen(tag); });
    });
    if (manifests.size() != 1) refuse_choice(tags);
    return manifests.front();
  }

  ImageManifest oci_manifest() const {
    ImageManifest manifest = parsed("index.json", parse_oci_manifest);
    for (int depth = 0; manifest.config.path.empty(); ++depth) {
      if (depth == index_depth_limit) throw BadBinary(name_ + " is damaged: its indexes lead to no image");
      manifest = parsed(choose(manifest.images, depth == 0).path, parse_oci_manifest);
    }
    return manifest;
  }

  ImageBlob choose(std::vector<ImageBlob> images, bool by_tag) const {
    Strings tags;
    for (const ImageBlob& one : images) {
      if (!one.tag.empty()) append_once(tags, one.tag);
    }
    const auto keep_if_any = [&](const auto& test) {
      if (std::ranges::any_of(images, test)) std::erase_if(images, std::not_fn(test));
    };
    if (by_tag && !choice_.tag.empty())
      std::erase_if(images, [&](const ImageBlob& one) { return !is_chosen(one.tag); });
    // Attestations are listed as images of no platform, and a saved index lists the platforms that were not
    // saved.
    keep_if_any([](const ImageBlob& one) { return one.platform != "unknown/unknown"; });
    keep_if_any([&](const ImageBlob& one) { return store_.size_of(one.path).has_value(); });
    const std::string platform = choice_.cpu == "aarch64" ? "linux/arm64" : "linux/amd64";
    if (!by_tag || tags.size() < 2)
      keep_if_any([&](const ImageBlob& one) { return one.platform == platform; });
    if (images.empty() ||
        std::ranges::any_of(images, [&](const ImageBlob& one) { return one.path != images.front().path; }))
      refuse_choice(tags);
    return images.front();
  }

  BlobStore& store_;
  std::string name_;
  const ImageChoice& choice_;
};

}  // namespace

bool is_image_folder(const fs::path& folder) {
  std::error_code ignored;
  const auto has = [&](const char* name) { return fs::exists(folder / name, ignored); };
  return has("oci-layout") || (has("index.json") && has("blobs")) ||
         (has("manifest.json") && has("repositories"));
}

Image read_image(const fs::path& path, const ImageChoice& choice, const Cache& cache,
                 const Listener& listener) {
  ArchiveUse use{path};
  if (const std::unique_ptr<BlobStore> store = open_blob_store(path, cache, use))
    return ImageReader(*store, path, choice).read(listener);
  listener(Event::note("reading " + path.string()));
  Entry scratch = cache.scratch();
  TarReader tar(path, path);
  LayerWriter writer(scratch.path, use);
  writer.add_all(tar);
  writer.finish();
  return {{std::make_shared<const Layer>(std::move(scratch))}};
}

}  // namespace matrix
