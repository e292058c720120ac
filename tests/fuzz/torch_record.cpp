// Any bytes are a record of the torch database, or a BadInput. Checksums would stop nearly every change to
// a file, so the bytes are also taken for what its two frames hold.

#include "input.hpp"
#include "model/state.hpp"
#include "system/binary/frames.hpp"
#include "torchdb/chain.hpp"
#include "torchdb/details.hpp"

namespace matrix {
namespace {

void read(std::string_view bytes) {
  try {
    RecordChain chain;
    chain.append("input", bytes, false);
    details_of(chain.record(0), RecordedNames{&chain.summary(0), &chain.names(), 0});
    chain.release(0).exports.names("_Z");
  } catch (const BadInput&) {
    return;
  }
}

/// The last byte says where the header ends.
std::pair<std::string, std::string> parts_of(std::string_view bytes) {
  const std::size_t cut =
      std::min(bytes.size(), bytes.empty() ? 0 : std::size_t{static_cast<unsigned char>(bytes.back())});
  return {std::string(bytes.substr(0, cut)), std::string(bytes.substr(cut, bytes.size() - cut - 1))};
}

}  // namespace
}  // namespace matrix

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace matrix;
  read(as_text(data, size));
  const auto [header, body] = parts_of(as_text(data, size));
  Packer file{"matrix torch record\n"};
  file.number(1);
  file.text(compress(header));
  file.text(compress(body));
  read(file.bytes);
  file.text(compress(body));
  read(file.bytes);
  return 0;
}
