// Any bytes are a wheel whose files stay inside their environment, or a BadBinary.

#include <zip.h>

#include <array>

#include "input.hpp"
#include "services/install/artifact.hpp"
#include "system/binary/archive.hpp"

namespace matrix {
namespace {

/// A sound archive of names and contents, which NUL bytes part. Checksums keep a mutated archive from ever
/// reaching the reader of its metadata.
std::string packed(std::string_view text) {
  const Strings parts = split(text, '\0');
  zip_source_t* buffer = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(buffer);
  zip_t* archive = zip_open_from_source(buffer, ZIP_TRUNCATE, nullptr);
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
    zip_source_t* content = zip_source_buffer(archive, parts[i + 1].data(), parts[i + 1].size(), 0);
    const zip_int64_t index = zip_file_add(archive, parts[i].c_str(), content, 0);
    if (index < 0) zip_source_free(content);
    if (index >= 0) zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
  }
  if (zip_close(archive) != 0) zip_discard(archive);
  std::string bytes;
  if (zip_source_open(buffer) == 0) {
    std::array<char, 4096> piece{};
    for (zip_int64_t count = 0; (count = zip_source_read(buffer, piece.data(), piece.size())) > 0;)
      bytes.append(piece.data(), count);
    zip_source_close(buffer);
  }
  zip_source_free(buffer);
  return bytes;
}

}  // namespace
}  // namespace matrix

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace matrix;
  const std::string_view text = as_text(data, size);
  const MemoryFile input(text.starts_with("PK") ? std::string(text) : packed(text));
  try {
    const Archive archive(input.path());
    for (const Archive::Member& member : archive.members())
      require(archive.read(member, 100'000).size() <= member.size);
    for (const std::string& file : wheel_artifact(input.path(), "").files) {
      const fs::path place = fs::path("/env/lib/python3/site-packages") / file;
      require(is_inside(place.lexically_normal().string(), "/env"));
    }
  } catch (const BadBinary&) {
    return 0;
  }
  return 0;
}
