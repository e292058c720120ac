#include "services/resolve/lock_recorder.hpp"

#include <algorithm>

#include "model/json.hpp"
#include "model/state.hpp"

namespace matrix {

LockRecorder::LockRecorder(const Cache& cache, Lock replay, bool refresh)
    : cache_(cache), replay_(std::move(replay)), refresh_(refresh) {}

const Pin& LockRecorder::get(const std::string& question, const std::optional<Key>& memory,
                             const std::function<Pin()>& ask) {
  const std::string label = mask_urls(question);
  const auto answer = [&]() -> Pin {
    if (const auto locked = replay_.pins.find(label); locked != replay_.pins.end()) return locked->second;
    if (!memory) return ask();
    const Key key = Key("notes", 1).add("question", label).add("depends on", *memory);
    const auto recent = refresh_ ? std::nullopt : cache_.read_note(key, memory_seconds);
    if (recent) return from_json_text<Pin>(*recent);
    Pin pin = ask();
    const auto is_fixed = [](const Package& package) {
      return !package.is_local() && !package.sha256.empty() && mask_urls(package.url) == package.url;
    };
    if (std::ranges::all_of(pin.packages, is_fixed)) cache_.write_note(key, mask_urls(to_json_text(pin)));
    return pin;
  };
  return answers_.get(label, [&] {
    Pin pin = answer();
    const std::scoped_lock guard(mutex_);
    lock_.pins[label] = pin;
    return pin;
  });
}

void LockRecorder::record_hash(const Package& package, const std::string& sha256) {
  const std::string url = mask_urls(package.url);
  if (lookup(replay_.hashes, url, sha256) != sha256) {
    throw InfrastructureError(State::unavailable,
                              package.file() + " is no longer the file that the lock names");
  }
  const std::scoped_lock guard(mutex_);
  lock_.hashes[url] = sha256;
}

Lock LockRecorder::lock() const {
  const std::scoped_lock guard(mutex_);
  return lock_;
}

Strings LockRecorder::unlocked() const {
  const std::scoped_lock guard(mutex_);
  Strings questions;
  for (const auto& [question, pin] : lock_.pins) {
    if (!replay_.pins.contains(question)) questions.push_back(question);
  }
  return questions;
}

}  // namespace matrix
