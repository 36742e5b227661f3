#include "base/error.h"

namespace colonnade {

struct Error::Details {
  SqlState code;
  std::string message;
  std::string detail;
  std::string hint;
  size_t position = 0;
};

Error::Details* Error::Describe(SqlState code, fmt::string_view format, fmt::format_args args) {
  return new Details{code, fmt::vformat(format, args)};
}

Error::Error(const Error& other)
    : details_(other.details_ == nullptr ? nullptr : new Details(*other.details_)) {}

void Error::Release() { delete details_; }

SqlState Error::code() const { return details_->code; }
const std::string& Error::message() const { return details_->message; }
const std::string& Error::detail() const { return details_->detail; }
const std::string& Error::hint() const { return details_->hint; }
size_t Error::position() const { return details_->position; }

Error Error::At(size_t position) const {
  Error copy = *this;
  if (copy.details_->position == 0) copy.details_->position = position;
  return copy;
}

Error Error::WithDetail(std::string detail) const {
  Error copy = *this;
  copy.details_->detail = std::move(detail);
  return copy;
}

Error Error::WithHint(std::string hint) const {
  Error copy = *this;
  copy.details_->hint = std::move(hint);
  return copy;
}

Error Error::While(std::string_view activity) const {
  Error copy = *this;
  copy.details_->message = fmt::format("{}: {}", activity, message());
  return copy;
}

std::string Error::ToString() const { return fmt::format("{}: {}", code().code(), message()); }

}  // namespace colonnade
