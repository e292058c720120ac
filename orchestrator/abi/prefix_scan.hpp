#pragma once

#include <string>
#include <string_view>

namespace matrix {

/// Tells from the first bytes of a library whether it uses torch, so that the rest need not be downloaded. A
/// linker puts the names of imported symbols near the start, and the names of versions last among them.
/// patchelf moves all these names to the end of the file, and overwrites their old place.
class PrefixScan {
 public:
  /// `open` means that there is no answer yet. `hidden` means that the names are not at the start of the
  /// file.
  enum class Answer { open, uses_torch, does_not, hidden };

  /// Scans the next bytes of the file. Returns false once the answer is known.
  bool take(std::string_view bytes);
  /// The answer so far. If it is still `open` at the end of the file, the library does not use torch.
  Answer answer() const { return answer_; }

  /// With `whole`, the scan goes on until torch is named or the file ends, and so finds names that were
  /// moved.
  explicit PrefixScan(bool whole) : whole_(whole) {}

 private:
  bool whole_;
  Answer answer_ = Answer::open;
  std::string window_;                         ///< The latest bytes, after the end of the bytes before them.
  std::size_t seen_ = 0;                       ///< How many bytes were scanned.
  std::size_t names_end_ = std::string::npos;  ///< The offset by which the names must have ended.
};

}  // namespace matrix
