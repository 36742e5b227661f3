#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace colonnade {

// Like std::function, but it can own what cannot be copied.
template <typename Signature>
class Callback;

template <typename Return, typename... Args>
class Callback<Return(Args...)> {
 public:
  Callback() = default;
  template <typename F>
    requires(!std::same_as<F, Callback> && std::invocable<F&, Args...>)
  Callback(F function) : target_(new Holder<F>(std::move(function))) {}

  explicit operator bool() const { return target_ != nullptr; }
  Return operator()(Args... args) const { return target_->Call(std::forward<Args>(args)...); }

 private:
  struct Target {
    virtual ~Target() = default;
    virtual Return Call(Args... args) = 0;
  };
  template <typename F>
  struct Holder final : Target {
    explicit Holder(F held) : function(std::move(held)) {}
    Return Call(Args... args) override { return function(std::forward<Args>(args)...); }
    F function;
  };

  std::unique_ptr<Target> target_;
};

using Job = Callback<void()>;

}  // namespace colonnade
