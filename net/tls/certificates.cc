#include "net/tls/certificates.h"

#include <tuple>
#include <utility>

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "base/log.h"
#include "base/small_file.h"

namespace colonnade::net {
namespace {

constexpr Duration kWatchPause = 1s;

Result<TlsFiles> ReadAll(const TlsFiles& paths) {
  return TlsFiles{TRY(ReadSmallFile(paths.certificate)), TRY(ReadSmallFile(paths.key)),
                  paths.authorities.empty() ? "" : TRY(ReadSmallFile(paths.authorities))};
}

}  // namespace

Result<std::unique_ptr<Certificates>> Certificates::Load(EventLoop& loop, TlsFiles files) {
  TlsFiles texts = TRY(ReadAll(files));
  Contexts contexts = TRY(Parse(texts));
  return std::unique_ptr<Certificates>(
      new Certificates(loop, std::move(files), std::move(texts), std::move(contexts)));
}

Certificates::Certificates(EventLoop& loop, TlsFiles paths, TlsFiles texts, Contexts contexts)
    : loop_(loop),
      paths_(std::move(paths)),
      texts_(std::move(texts)),
      current_(std::move(contexts)) {
  tasks_.Spawn(Watch());
}

// A peer's name is not checked: the cluster secret, bound to the connection, says who it is.
Result<Certificates::Contexts> Certificates::Parse(const TlsFiles& texts) {
  using Trust = TlsContext::Trust;
  return Contexts{
      TRY(TlsContext::ForServer(texts.certificate, texts.key)),
      TRY(TlsContext::ForClient(texts.authorities.empty() ? Trust::kAnyone : Trust::kIssuer,
                                texts.authorities))};
}

Task<> Certificates::Watch() {
  std::string complaint;
  for (;;) {
    co_await Sleep(loop_, kWatchPause);
    const Status reloaded = co_await Reload();
    const std::string before =
        std::exchange(complaint, reloaded.ok() ? "" : reloaded.error().message());
    if (!reloaded.ok() && complaint != before)
      LogWarning("keeping the present TLS certificate: {}", complaint);
  }
}

Task<Status> Certificates::Reload() {
  TlsFiles texts = CO_TRY(co_await Offload(loop_, Pool::kDisk, [this] { return ReadAll(paths_); }));
  const auto all_of = [](const TlsFiles& files) {
    return std::tie(files.certificate, files.key, files.authorities);
  };
  if (all_of(texts) == all_of(texts_)) co_return Ok();
  current_ = CO_TRY(co_await Offload(loop_, Pool::kDisk, [&] { return Parse(texts); }));
  texts_ = std::move(texts);
  LogInfo("reloaded the TLS certificate, which has {} days left", server().days_left());
  co_return Ok();
}

}  // namespace colonnade::net
