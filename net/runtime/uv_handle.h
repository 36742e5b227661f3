#pragma once

#include <uv.h>

namespace colonnade::net {

// Owns a libuv handle, whose memory must stay until libuv has closed it. Initialise it at once.
template <typename T>
class UvHandle {
 public:
  explicit UvHandle(void* owner) : handle_(new T{}) { handle_->data = owner; }
  UvHandle(const UvHandle&) = delete;
  UvHandle& operator=(const UvHandle&) = delete;
  ~UvHandle() {
    handle_->data = nullptr;
    uv_close(base(), [](uv_handle_t* closed) { delete reinterpret_cast<T*>(closed); });
  }

  T* get() const { return handle_; }
  uv_handle_t* base() const { return reinterpret_cast<uv_handle_t*>(handle_); }
  uv_stream_t* stream() const { return reinterpret_cast<uv_stream_t*>(handle_); }

 private:
  T* handle_;
};

// Null for the callbacks of requests that were cancelled because the owner went away.
template <typename Owner, typename T>
Owner* OwnerOf(const T* handle) {
  return static_cast<Owner*>(handle->data);
}

}  // namespace colonnade::net
