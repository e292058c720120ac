#include "services/lock/lock_recorder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/json.hpp"
#include "model/state.hpp"

namespace matrix {

std::string LockQuery::sentence() const {
  static const Strings words{"wheel",     "newest", "variant", "all of",
                             "additions", "conda",  "commit",  "source"};
  return fmt::format("{} {} {} {}{}{}", words.at(static_cast<std::size_t>(kind)), join(wanted, ", "),
                     kind == Kind::commit ? "of" : "for", subject, places.empty() ? "" : " from ",
                     join(places, " "));
}

Pin unmasked(Pin pin, const Secrets& secrets) {
  for (Package& package : pin.packages) package.url = Url(secrets.unmask_identity(package.url.text()));
  return pin;
}

LockRecorder::LockRecorder(const Cache& cache, const Secrets& secrets, Lock replay, bool refresh)
    : cache_(cache), secrets_(secrets), replay_(std::move(replay)), refresh_(refresh) {}

const Pin& LockRecorder::get(const LockQuery& query, const std::optional<Key>& memory,
                             const std::function<Pin()>& ask) {
  const std::string question = without_passwords(query.sentence());
  const std::string label = secrets_.mask_identity(query.sentence());
  const auto answer = [&]() -> Pin {
    if (const auto locked = replay_.pins.find(label); locked != replay_.pins.end())
      return unmasked(locked->second, secrets_);
    if (!memory) return ask();
    const Key key = Key("notes", 1).add("question", question).add("depends on", *memory);
    const auto recent = refresh_ ? std::nullopt : cache_.read_note(key, memory_seconds);
    if (recent) return from_json_text<Pin>(*recent);
    Pin pin = ask();
    const auto is_fixed = [this](const Package& package) {
      const std::string url = package.url.text();
      return !package.url.is_local() && !package.sha256.empty() && secrets_.mask(url) == url;
    };
    if (std::ranges::all_of(pin.packages, is_fixed)) cache_.write_note(key, mask_urls(to_json_text(pin)));
    return pin;
  };
  return answers_.get(question, [&] {
    Pin pin = answer();
    const std::scoped_lock guard(mutex_);
    lock_.pins[label] = pin;
    return pin;
  });
}

void LockRecorder::record_hash(const Package& package, const std::string& sha256) {
  const std::string url = secrets_.mask_identity(package.url.text());
  if (lookup(replay_.hashes, url, sha256) != sha256) {
    throw InfrastructureError(State::unavailable,
                              package.url.file() + " is no longer the file that the lock names");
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
