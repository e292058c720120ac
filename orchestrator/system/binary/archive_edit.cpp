#include "system/binary/archive_edit.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <memory>

namespace matrix {

void edit_archive(const fs::path& file, const ArchiveEdit& edit) {
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(file.c_str(), 0, nullptr), zip_discard);
  const auto require = [&](bool succeeded) {
    if (succeeded) return;
    throw std::runtime_error(fmt::format("cannot rewrite {}: {}", file.string(),
                                         archive ? zip_strerror(archive.get()) : "it cannot be opened"));
  };
  require(archive != nullptr);
  const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive.get(), 0));
  for (zip_uint64_t index = 0; index < count; ++index) {
    zip_stat_t member;
    require(zip_stat_index(archive.get(), index, 0, &member) == 0);
    const std::string name = member.name;
    if (const auto content = edit.contents.find(name); content != edit.contents.end()) {
      zip_source_t* source =
          zip_source_buffer(archive.get(), content->second.data(), content->second.size(), 0);
      const bool is_replaced = source != nullptr && zip_file_replace(archive.get(), index, source, 0) == 0;
      if (!is_replaced) zip_source_free(source);
      require(is_replaced && zip_file_set_mtime(archive.get(), index, member.mtime, 0) == 0);
    }
    if (const auto folder = edit.folders.find(name.substr(0, name.find('/'))); folder != edit.folders.end()) {
      const std::string renamed = folder->second + name.substr(folder->first.size());
      require(zip_file_rename(archive.get(), index, renamed.c_str(), ZIP_FL_ENC_GUESS) == 0);
    }
    // The second day that a zip file can name exists in every time zone.
    constexpr zip_uint16_t january_2nd_1980 = (1U << 5U) | 2U;
    if (edit.fixes_dates) require(zip_file_set_dostime(archive.get(), index, 0, january_2nd_1980, 0) == 0);
  }
  require(zip_close(archive.get()) == 0);
  // Closing has freed the archive.
  [[maybe_unused]] const zip_t* closed = archive.release();
}

}  // namespace matrix
