#include "reports/page/details.hpp"

#include <fmt/format.h>

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <cmath>
#include <unordered_map>

#include "model/json.hpp"
#include "reports/printable.hpp"

namespace matrix {
namespace {

/// Compresses lines as they come.
class Deflater {
 public:
  Deflater() {
    if (deflateInit(&stream_, effort) != Z_OK) throw std::bad_alloc();
  }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() { deflateEnd(&stream_); }

  void add_line(const std::string& line) { feed(line + '\n', Z_NO_FLUSH); }

  std::string finish() {
    feed("", Z_FINISH);
    return std::move(bytes_);
  }

 private:
  void feed(std::string_view text, int flush) {
    stream_.next_in = reinterpret_cast<const Bytef*>(text.data());
    stream_.avail_in = static_cast<uInt>(text.size());
    do {
      stream_.next_out = buffer_.data();
      stream_.avail_out = static_cast<uInt>(buffer_.size());
      deflate(&stream_, flush);
      bytes_.append(buffer_.data(), stream_.next_out);
    } while (stream_.avail_out == 0);
  }

  /// zlib's default takes much longer over lists of numbers, and saves little.
  static constexpr int effort = 4;

  z_stream stream_{};
  std::array<Bytef, 16384> buffer_{};
  std::string bytes_;
};

/// Holds each distinct line once. Symbols recur all over a grid, further apart than zlib looks back.
class LinePool {
 public:
  void pack(std::string& text) {
    text = printable(text);
    if (text.size() < shortest_packed) return;
    std::vector<std::size_t> numbers;
    for (std::string& line : lines(text)) {
      const auto [entry, added] = numbers_.try_emplace(std::move(line), lines_.size());
      if (added) lines_.push_back(&entry->first);
      numbers.push_back(entry->second);
    }
    text = fmt::format("\x01{}", fmt::join(numbers, " "));
  }

  void pack(Cause& cause) {
    for (std::string* text : {&cause.summary, &cause.fix, &cause.command}) pack(*text);
    for (std::string& fact : cause.evidence) pack(fact);
  }

  const std::vector<const std::string*>& all() const { return lines_; }

 private:
  static constexpr std::size_t shortest_packed = 16;

  std::unordered_map<std::string, std::size_t> numbers_;
  std::vector<const std::string*> lines_;
};

Cell packed(Cell cell, LinePool& pool) {
  for (std::string* name : {&cell.id, &cell.extension, &cell.torch, &cell.python})
    *name = printable_line(*name);
  for (std::string* text : {&cell.detail, &cell.reason, &cell.binary, &cell.log, &cell.excerpt})
    pool.pack(*text);
  // The page asks only which architectures are served.
  for (std::optional<GpuCoverage>* coverage : {&cell.gpu, &cell.torch_gpu}) {
    if (!*coverage) continue;
    std::string served = join((*coverage)->native, " ") + ' ' + join((*coverage)->through_ptx, " ");
    pool.pack(served);
    *coverage = {.native = {served}, .oldest_driver = (*coverage)->oldest_driver};
  }
  if (cell.cause) pool.pack(*cell.cause);
  for (Cause& cause : cell.also) pool.pack(cause);
  for (Cause& warning : cell.warnings) pool.pack(warning);
  for (ProbeResult& probe : cell.probes) {
    for (std::string* text : {&probe.name, &probe.detail, &probe.expected, &probe.actual}) pool.pack(*text);
    // `actual` already counts the tests, and `failed_tests` names those that failed.
    probe.tests.clear();
    for (std::string& test : probe.failed_tests) pool.pack(test);
    // The further digits are noise, which does not compress.
    probe.seconds = std::round(probe.seconds * 100) / 100;
  }
  cell.seconds = std::round(cell.seconds * 100) / 100;
  for (PastState& past : cell.history) pool.pack(past.started);
  for (std::optional<DatedResult>* dated : {&cell.failing_since, &cell.last_pass, &cell.last_failure}) {
    if (!*dated) continue;
    DatedResult& one = **dated;
    for (std::string* text :
         {&one.torch, &one.date, &one.torch_version, &one.torch_commit, &one.extension, &one.commit})
      pool.pack(*text);
  }
  for (std::string& command : cell.bisect) pool.pack(command);
  // The table of nights is drawn already.
  cell.periods.clear();
  return cell;
}

/// Packs the run's info, with its rows in the grid's order.
RunInfo packed(RunInfo info, const ReportGrid& grid, LinePool& pool) {
  info.rows.clear();
  for (const GridRow& row : grid.rows) info.rows.push_back(row.info);
  info.warnings.clear();
  for (std::string* text : {&info.name, &info.file, &info.host}) pool.pack(*text);
  for (RowInfo& row : info.rows) {
    for (std::string* text : {&row.name, &row.recipe, &row.ref, &row.commit, &row.built_with, &row.toolchain,
                              &row.compiler, &row.install, &row.requirement}) {
      pool.pack(*text);
    }
  }
  for (ColumnInfo& column : info.columns) {
    column.name = printable_line(column.name);
    for (std::string* text : {&column.commit, &column.install, &column.requirement}) pool.pack(*text);
  }
  return info;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < 3; ++i)
      bits = (bits << 8U) | (i < group.size() ? static_cast<unsigned char>(group[i]) : 0U);
    for (std::size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? digits[(bits >> (18 - 6 * i)) & 63U] : '=';
  }
  return text;
}

}  // namespace

std::string packed_details(const Run& run, const ReportGrid& grid) {
  LinePool pool;
  Deflater stream;
  stream.add_line(to_json_text(packed(run.info, grid, pool)));
  for (const Cell* cell : grid.cells) stream.add_line(to_json_text(packed(*cell, pool)));
  for (const std::string* line : pool.all()) stream.add_line(*line);
  return base64(stream.finish());
}

}  // namespace matrix
