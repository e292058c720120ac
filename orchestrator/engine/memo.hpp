#pragma once

#include <future>
#include <map>
#include <mutex>

namespace matrix {

/// Works each value out once, whichever thread asks first. Others wait for it, and get the same exception if
/// it threw.
template <class Name, class Value>
class Memo {
 public:
  template <class Make>
  const Value& get(const Name& name, const Make& make) {
    std::unique_lock lock(mutex_);
    auto [place, is_new] = values_.try_emplace(name);
    std::promise<Value> promise;
    if (is_new) place->second = promise.get_future().share();
    // The map keeps the value alive; each thread reads it through a future of its own.
    const std::shared_future<Value> future = place->second;
    lock.unlock();
    if (is_new) {
      try {
        promise.set_value(make());
      } catch (...) {
        promise.set_exception(std::current_exception());
      }
    }
    return future.get();
  }

 private:
  std::mutex mutex_;
  std::map<Name, std::shared_future<Value>> values_;
};

}  // namespace matrix
