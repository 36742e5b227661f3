#include "net/runtime/thread.h"

#include <utility>

#include "base/check.h"

namespace colonnade::net {

Thread::Thread(std::string name, Job body) : name_(std::move(name)), body_(std::move(body)) {
  const auto run = [](void* argument) -> void* {
    const auto* thread = static_cast<Thread*>(argument);
    pthread_setname_np(pthread_self(), thread->name_.c_str());
    thread->body_();
    return nullptr;
  };
  pthread_attr_t attributes;
  CHECK(pthread_attr_init(&attributes) == 0);
  CHECK(pthread_attr_setstacksize(&attributes, kStackBytes) == 0);
  CHECK(pthread_create(&handle_, &attributes, run, this) == 0);
  pthread_attr_destroy(&attributes);
}

Thread::~Thread() { pthread_join(handle_, nullptr); }

}  // namespace colonnade::net
