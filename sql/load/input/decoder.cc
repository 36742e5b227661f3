#include "sql/load/input/decoder.h"

#include "base/async/promise.h"

namespace colonnade::sql::load {

Task<Result<Buffer>> DecodedSource::Next() {
  while (true) {
    if (!piece_.empty()) {
      Buffer decoded = CO_TRY(
          co_await Offload(executor_, Pool::kCompute, [this] { return decoder_->Step(unread_); }));
      if (!decoded.empty()) co_return decoded;
    }
    piece_ = CO_TRY(co_await source_.Next());
    unread_ = piece_.view();
    if (piece_.empty()) {
      CO_TRY(decoder_->Finish());
      co_return Buffer();
    }
  }
}

}  // namespace colonnade::sql::load
