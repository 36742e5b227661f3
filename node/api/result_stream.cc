#include "node/api/result_stream.h"

#include <utility>

namespace colonnade::node {

void ResultStream::Begin(const std::vector<sql::ResultColumn>& columns,
                         const sql::Session& session) {
  const Result<TimeZone> zone = TimeZone::FindSetting(session.time_zone);
  if (!zone.ok()) Interrupt(zone.error());
  encoder_.emplace(style_, columns, zone.ok() ? *zone : TimeZone());
  if (style_.format == ResultFormat::kParquet) parquet_.emplace(WithDistinctNames(columns));
}

Status ResultStream::Consume(Batch batch, uint64_t) {
  scratch_.clear();
  parquet_ ? TRY(parquet_->Append(batch, scratch_)) : encoder_->AppendRows(batch, scratch_);
  if (scratch_.empty()) return Ok();
  Buffer piece = Buffer::Copy(scratch_);

  std::unique_lock lock(mutex_);
  if (interruption_) return *interruption_;
  total_bytes_ += piece.size();
  unsent_bytes_ += piece.size();
  encoded_.push_back(std::move(piece));
  if (total_bytes_ <= kHeldBackBytes || std::exchange(send_posted_, true)) return Ok();
  lock.unlock();
  executor_.Post([self = shared_from_this()] { self->SendEncoded(); });
  return Ok();
}

bool ResultStream::IsFull() const {
  const std::lock_guard lock(mutex_);
  return IsFullLocked();
}

void ResultStream::WhenNotFull(Job resume) {
  std::unique_lock lock(mutex_);
  waiting_.Add(std::move(resume));
  ResumeIfRoom(std::move(lock));
}

void ResultStream::Interrupt(Error reason) {
  std::unique_lock lock(mutex_);
  if (!interruption_) interruption_ = std::move(reason);
  ResumeIfRoom(std::move(lock));
}

void ResultStream::ResumeIfRoom(std::unique_lock<std::mutex> lock) {
  if (!IsFullLocked()) waiting_.Resume(std::move(lock));
}

std::vector<Buffer> ResultStream::TakeEncoded() {
  const std::lock_guard lock(mutex_);
  send_posted_ = false;
  return std::exchange(encoded_, {});
}

void ResultStream::SendEncoded() {
  if (exchange_ == nullptr) return;
  if (!std::exchange(streaming_, true)) {
    exchange_->Begin({.content_type = encoder_->content_type()});
    exchange_->Write(Buffer::Copy(encoder_->Preamble()));
  }
  size_t bytes = 0;
  for (Buffer& piece : TakeEncoded()) {
    bytes += piece.size();
    exchange_->Write(std::move(piece));
  }
  exchange_->WhenSent([self = shared_from_this(), bytes] {
    std::unique_lock lock(self->mutex_);
    self->unsent_bytes_ -= bytes;
    self->ResumeIfRoom(std::move(lock));
  });
}

void ResultStream::Finish(const JsonObject& summary) {
  if (!encoder_) encoder_.emplace(ResultStyle(), std::vector<sql::ResultColumn>());
  const bool json = encoder_->format() == ResultFormat::kJson;
  scratch_ = json ? "]," + summary.members() + "}\n" : "";
  if (encoder_->format() == ResultFormat::kJsonArray) scratch_ = "]\n";
  if (parquet_) parquet_->Finish(scratch_);
  const Buffer ending = Buffer::Copy(scratch_);
  if (streaming_) {
    SendEncoded();
    exchange_->Write(ending);
    exchange_->End();
  } else {
    std::vector<Buffer> body = TakeEncoded();
    body.insert(body.begin(), Buffer::Copy(encoder_->Preamble()));
    body.push_back(ending);
    exchange_->Respond({.content_type = encoder_->content_type()}, body);
  }
  exchange_ = nullptr;
}

void ResultStream::Fail(const Error& error, std::string_view sql) {
  if (streaming_) {
    const bool json = encoder_->format() == ResultFormat::kJson;
    exchange_->Write(Buffer::Copy((json ? "]," : "{") + ErrorJson(error, sql).members() + "}\n"));
  } else {
    RespondError(*exchange_, error, sql);
  }
  exchange_ = nullptr;
}

}  // namespace colonnade::node
