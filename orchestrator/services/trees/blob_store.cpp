#include "services/trees/blob_store.hpp"

#include <fmt/format.h>

#include <atomic>
#include <future>
#include <map>
#include <utility>

#include "services/scan/records.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// An image's archive holds a few files for each layer.
constexpr std::size_t blob_limit = 20 * ArchiveLimits::layers;

bool is_hash(const std::string& text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// Whether an archive whose first member has this path is one of an image.
bool starts_image(const std::string& path) {
  const std::string top = path.substr(0, path.find('/'));
  return contains(Strings{"blobs", "index.json", "manifest.json", "oci-layout", "repositories"}, top) ||
         is_hash(replace_all(top.substr(0, top.find('.')), "sha256:", ""));
}

[[noreturn]] void refuse_blob(const ArchiveUse& use, const std::string& path, std::string_view problem) {
  throw BadBinary(fmt::format("{} is damaged: {} {}", use.archive, path, problem));
}

void require_manifest_size(const ArchiveUse& use, const std::string& path, std::uint64_t size) {
  if (size > ArchiveLimits::manifest_bytes)
    throw BadBinary(fmt::format("{}: {} is past the limit of {} for a manifest", use.archive, path,
                                byte_size(ArchiveLimits::manifest_bytes)));
}

/// The path in the archive that a link leads to. Old versions of docker link a layer that comes twice.
std::string target_of(const TarEntry& link) {
  return link.kind == TarEntry::Kind::hard_link
             ? link.target
             : (fs::path(link.path).parent_path() / link.target).lexically_normal().string();
}

bool is_link(const TarEntry& entry) {
  return entry.kind == TarEntry::Kind::symbolic_link || entry.kind == TarEntry::Kind::hard_link;
}

/// An image whose files can be read in any order: a folder, or an archive that is not compressed.
class SeekableStore : public BlobStore {
 public:
  SeekableStore(fs::path path, const Cache& cache, ArchiveUse& use)
      : path_(std::move(path)), cache_(cache), use_(use) {}

  /// Notes where a member of the archive lies.
  void add(const TarEntry& entry) {
    if (entry.kind == TarEntry::Kind::file &&
        (entry.size > fs::file_size(path_) || entry.offset + entry.size > fs::file_size(path_)))
      refuse_blob(use_, entry.path, "is cut off");
    members_[entry.path] = entry;
  }

  std::optional<std::uint64_t> size_of(const std::string& path) const override {
    const std::optional<Range> range = find(path);
    return range ? std::optional(range->size) : std::nullopt;
  }

  std::string text(const std::string& path) const override {
    const Range range = require(path);
    require_manifest_size(use_, path, range.size);
    std::string bytes;
    const TarReader::Source source = range.source();
    for (std::string_view piece; !(piece = source()).empty();) bytes += piece;
    return bytes;
  }

  std::shared_ptr<const Layer> layer(const std::string& path, const std::string& plain_hash) override {
    const Range range = require(path);
    const std::string name = fmt::format("{}: {}", use_.archive, path);
    std::string hash = hash_in_path(path);
    if (hash.empty() && !TarReader(range.source(), name).is_compressed()) hash = plain_hash;
    // Hashing is quicker than reading, so in a thread of its own it also ends the reading of a damaged layer.
    std::atomic<bool> is_abandoned = false;
    const std::shared_future<void> checked = std::async(std::launch::async, [&] {
      Hasher hasher;
      const TarReader::Source source = range.source();
      for (std::string_view piece; !hash.empty() && !is_abandoned && !(piece = source()).empty();)
        hasher.add(piece);
      if (!hash.empty() && hasher.finish() != hash) refuse_blob(use_, path, "does not have its hash");
    });
    const auto fill = [&](const fs::path& folder) {
      TarReader tar(
          [&, source = range.source()] {
            if (checked.wait_for(std::chrono::seconds(0)) == std::future_status::ready) checked.get();
            return source();
          },
          name);
      LayerWriter writer(folder, use_);
      writer.add_all(tar);
      writer.finish();
      checked.get();
    };
    try {
      Entry entry =
          hash.empty() ? cache_.scratch() : cache_.obtain(WheelRecords::member_key(hash, "/layer"), fill);
      if (hash.empty()) fill(entry.path);
      checked.get();
      return std::make_shared<const Layer>(std::move(entry));
    } catch (...) {
      is_abandoned = true;
      throw;
    }
  }

 private:
  struct Range {
    fs::path file;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;

    TarReader::Source source() const { return file_source(file, offset, size); }
  };

  std::optional<Range> find(const std::string& path) const {
    const std::string normal = fs::path(path).lexically_normal();
    if (starts_with_any(normal, {"/", "../"})) return std::nullopt;
    std::error_code ignored;
    if (fs::is_regular_file(path_ / normal, ignored))
      return Range{path_ / normal, 0, fs::file_size(path_ / normal)};
    auto found = members_.find(normal);
    if (found != members_.end() && is_link(found->second)) found = members_.find(target_of(found->second));
    if (found == members_.end() || found->second.kind != TarEntry::Kind::file) return std::nullopt;
    return Range{path_, found->second.offset, found->second.size};
  }

  Range require(const std::string& path) const {
    std::optional<Range> range = find(path);
    if (!range) refuse_blob(use_, path, "is missing");
    return std::move(*range);
  }

  fs::path path_;
  const Cache& cache_;
  ArchiveUse& use_;
  std::map<std::string, TarEntry> members_;
};

/// An image in a compressed archive. Its manifest comes last, so each file is read as it passes.
class StreamedStore : public BlobStore {
 public:
  StreamedStore(const Cache& cache, ArchiveUse& use) : cache_(cache), use_(use) {}

  void add(const TarEntry& entry, TarReader& tar) {
    if (is_link(entry)) links_[entry.path] = target_of(entry);
    if (entry.kind != TarEntry::Kind::file) return;
    Blob& blob = blobs_[entry.path] = {.size = entry.size};
    std::string start;
    for (std::string_view piece; start.size() < 1024 && !(piece = tar.read()).empty();) start += piece;
    // An empty layer is all zeros, and no document has one.
    if (!TarReader::may_start(start) && start.find('\0') == std::string::npos) {
      require_manifest_size(use_, entry.path, entry.size);
      blob.text = start + tar.text(ArchiveLimits::manifest_bytes);
      use_.add_kept(blob.text.size() * 20);  // These are kept in memory, which is dearer than the disk.
      return;
    }
    Hasher hasher;
    const TarReader::Source source = [&, first = std::string_view(start)]() mutable {
      const std::string_view piece = first.empty() ? tar.read() : std::exchange(first, {});
      hasher.add(piece);
      return piece;
    };
    Entry scratch = cache_.scratch();
    TarReader inner(std::ref(source), fmt::format("{}: {}", use_.archive, entry.path));
    LayerWriter writer(scratch.path, use_);
    writer.add_all(inner);
    writer.finish();
    while (!source().empty()) {
    }
    blob.hash = hasher.finish();
    blob.is_compressed = inner.is_compressed();
    blob.layer = std::make_shared<const Layer>(std::move(scratch));
  }

  std::optional<std::uint64_t> size_of(const std::string& path) const override {
    const auto found = blobs_.find(lookup(links_, path, path));
    return found == blobs_.end() ? std::nullopt : std::optional(found->second.size);
  }

  std::string text(const std::string& path) const override { return require(path).text; }

  std::shared_ptr<const Layer> layer(const std::string& path, const std::string& plain_hash) override {
    const Blob& blob = require(path);
    std::string hash = hash_in_path(path);
    if (hash.empty() && !blob.is_compressed) hash = plain_hash;
    if (!blob.layer) refuse_blob(use_, path, "is no tar archive");
    if (!hash.empty() && hash != blob.hash) refuse_blob(use_, path, "does not have its hash");
    return blob.layer;
  }

 private:
  struct Blob {
    std::uint64_t size = 0;
    std::string text;
    std::shared_ptr<const Layer> layer;
    std::string hash;
    bool is_compressed = false;
  };

  const Blob& require(const std::string& path) const {
    const auto found = blobs_.find(lookup(links_, path, path));
    if (found == blobs_.end()) refuse_blob(use_, path, "is missing");
    return found->second;
  }

  const Cache& cache_;
  ArchiveUse& use_;
  std::map<std::string, Blob> blobs_;
  StringMap links_;
};

}  // namespace

std::unique_ptr<BlobStore> open_blob_store(const fs::path& path, const Cache& cache, ArchiveUse& use) {
  auto seekable = std::make_unique<SeekableStore>(path, cache, use);
  if (fs::is_directory(path)) return seekable;
  auto streamed = std::make_unique<StreamedStore>(cache, use);
  TarReader tar(path, use.archive);
  std::size_t count = 0;
  for (std::size_t seen = 0; const std::optional<TarEntry> entry = tar.next();) {
    if (++seen > blob_limit)
      throw BadBinary(fmt::format("{} is past the limit of {} layers", use.archive, ArchiveLimits::layers));
    if (entry->path.empty()) continue;
    if (++count == 1 && !starts_image(entry->path)) return nullptr;
    if (tar.is_compressed()) {
      streamed->add(*entry, tar);
    } else {
      seekable->add(*entry);
    }
  }
  if (count == 0) return nullptr;
  if (tar.is_compressed()) return streamed;
  return seekable;
}

std::string hash_in_path(const std::string& path) {
  const std::string name = replace_all(file_name(path), "sha256:", "");
  std::string stem = name.substr(0, name.find('.'));
  return is_hash(stem) ? stem : "";
}

}  // namespace matrix
