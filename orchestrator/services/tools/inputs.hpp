#pragma once

#include <functional>
#include <optional>

#include "services/tools/toolbox.hpp"
#include "system/process/file_trace.hpp"

namespace matrix {

/// What some work read outside the cache, or looked for there and did not find. A cache key covers what this
/// program hands to a build or a probe, and this record covers all else. A result is used again only while
/// its record holds.
class Inputs {
 public:
  /// A record with nothing in it, or the one that `text` returned.
  explicit Inputs(std::string text = {}) : text_(std::move(text)) {}
  /// The record of work that has just ended.
  Inputs(const Toolbox& tools, const FileTrace& trace);
  /// A record that never holds. `reason` says what the work did, such as "it used the network".
  static Inputs unknown(const std::string& reason);

  void add(const Inputs& more) { text_ += more.text_; }
  const std::string& text() const { return text_; }
  /// Why the record never holds; empty if it may.
  std::string why_unknown() const;
  /// Why the work could give another result now, such as "/usr/include/zlib.h changed"; empty if it could
  /// not.
  std::string why_stale(const Toolbox& tools) const;

 private:
  void add_entry(char kind, const std::string& entry);

  std::string text_;
};

/// Starts a trace that leaves out the cache's entries, the kernel's own files and the folders in `ignored`.
FileTrace start_trace(const Toolbox& tools, Strings ignored = {});

/// Why no work can be traced on this system; empty if work can.
const std::string& why_untraceable(const Toolbox& tools);

/// Calls `work` with a trace, and returns what it read. Where it cannot be traced, it is called with null.
Inputs inputs_of(const Toolbox& tools, const std::function<void(FileTrace*)>& work);

/// A result in a note of the cache, with its inputs.
struct NotedResult {
  std::string text;
  Inputs inputs;

  static std::optional<NotedResult> read(const Cache& cache, const Key& key);
  void write(const Cache& cache, const Key& key) const;
};

/// The variable through which the tasks of a cluster job learn the id of their run.
inline constexpr const char* run_id_variable = "MATRIX_RUN_ID";
/// A name that all processes of this run share, and no other has.
std::string run_id(const Toolbox& tools);

}  // namespace matrix
