#pragma once

#include <future>
#include <map>
#include <mutex>

namespace matrix {

/// A map that computes each value once, in whichever thread asks first. Other threads wait for the value, and
/// get the same exception if computing it threw.
template <class Name, class Value>
class Memo {
 public:
  template <class Make>
  const Value& get(const Name& name, const Make& make) {
    std::unique_lock lock(mutex_);
    std::shared_future<Value>& place = values_[name];
    // `make` is used only until the value is there, and this call waits for that.
    if (!place.valid()) place = std::async(std::launch::deferred, [&make]() -> Value { return make(); });
    // The map keeps the value alive; each thread reads it through a future of its own.
    const std::shared_future<Value> future = place;
    lock.unlock();
    return future.get();
  }

 private:
  std::mutex mutex_;
  std::map<Name, std::shared_future<Value>> values_;
};

}  // namespace matrix
