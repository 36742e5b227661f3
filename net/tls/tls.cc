#include "net/tls/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <utility>
#include <vector>

#include "base/crypto.h"

namespace colonnade::net {
namespace {

constexpr size_t kRecordBytes = size_t{16} << 10;

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

std::string_view LastReason() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason == nullptr ? "unknown error" : reason;
}

Error Unusable(std::string_view what) {
  return Error(sqlstate::kInvalidParameterValue, "{}: {}", what, LastReason());
}

auto Reader(std::string_view text) {
  return std::unique_ptr<BIO, decltype(&BIO_free)>(
      BIO_new_mem_buf(text.empty() ? "" : text.data(), static_cast<int>(text.size())), BIO_free);
}

// OpenSSL would ask on the terminal.
int NoPassphrase(char*, int, int, void*) { return -1; }

// ALPN (RFC 7301). A PostgreSQL client that begins with TLS goes no further without it.
int ChooseProtocol(SSL*, const unsigned char** chosen, unsigned char* chosen_size,
                   const unsigned char* offered, unsigned offered_size, void*) {
  static constexpr unsigned char kSpoken[] = "\x0Apostgresql\x08http/1.1\x08http/1.0";
  const int outcome = SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size,
                                            kSpoken, sizeof kSpoken - 1, offered, offered_size);
  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

Result<std::vector<Certificate>> ReadCertificates(std::string_view text) {
  const auto reader = Reader(text);
  std::vector<Certificate> certificates;
  while (X509* read = PEM_read_bio_X509(reader.get(), nullptr, NoPassphrase, nullptr))
    certificates.emplace_back(read, X509_free);
  if (certificates.empty() || ERR_GET_REASON(ERR_peek_error()) != PEM_R_NO_START_LINE)
    return Unusable("not a certificate in PEM form");
  ERR_clear_error();
  return certificates;
}

}  // namespace

TlsContext::TlsContext(Trust trust)
    : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free), trust_(trust) {
  SSL_CTX* context = context_.get();
  CHECK(context != nullptr);
  ERR_clear_error();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
}

Result<TlsContext> TlsContext::ForServer(std::string_view certificates, std::string_view key) {
  TlsContext made(Trust::kAnyone);
  SSL_CTX* context = made.context_.get();
  SSL_CTX_set_alpn_select_cb(context, ChooseProtocol, nullptr);
  const std::vector<Certificate> chain = TRY(ReadCertificates(certificates));
  for (const Certificate& certificate : chain) {
    if ((certificate == chain.front() ? SSL_CTX_use_certificate(context, certificate.get())
                                      : SSL_CTX_add1_chain_cert(context, certificate.get())) != 1) {
      return Unusable("the certificate cannot be used");
    }
  }
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> read(
      PEM_read_bio_PrivateKey(Reader(key).get(), nullptr, NoPassphrase, nullptr), EVP_PKEY_free);
  if (read == nullptr) return Unusable("not an unencrypted private key in PEM form");
  if (SSL_CTX_use_PrivateKey(context, read.get()) != 1 || SSL_CTX_check_private_key(context) != 1)
    return Unusable("the key is not the certificate's");
  return made;
}

Result<TlsContext> TlsContext::ForClient(Trust trust, std::string_view authorities) {
  TlsContext made(trust);
  if (trust == Trust::kAnyone) return made;
  SSL_CTX* context = made.context_.get();
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  if (authorities.empty()) {
    SSL_CTX_set_default_verify_paths(context);
    return made;
  }
  X509_STORE* store = SSL_CTX_get_cert_store(context);
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);  // An authority need not be a root.
  for (const Certificate& authority : TRY(ReadCertificates(authorities)))
    X509_STORE_add_cert(store, authority.get());
  return made;
}

int64_t TlsContext::days_left() const {
  int days = 0;
  int seconds = 0;
  ASN1_TIME_diff(&days, &seconds, nullptr,
                 X509_get0_notAfter(SSL_CTX_get0_certificate(context_.get())));
  return seconds < 0 ? days - 1 : days;
}

TlsSession::TlsSession(const TlsContext& context, const std::string& host)
    : ssl_(SSL_new(context.context_.get())) {
  // Unlike OpenSSL's own memory buffers, this holds nothing while the connection is idle.
  static BIO_METHOD* const kMethod = [] {
    BIO_METHOD* method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "session");
    BIO_meth_set_read(method, [](BIO* bio, char* into, int size) {
      std::string_view& input = static_cast<TlsSession*>(BIO_get_data(bio))->input_;
      BIO_clear_retry_flags(bio);
      if (input.empty()) BIO_set_retry_read(bio);
      const size_t taken = input.copy(into, size);
      input.remove_prefix(taken);
      return taken == 0 ? -1 : static_cast<int>(taken);
    });
    BIO_meth_set_write(method, [](BIO* bio, const char* bytes, int size) {
      static_cast<TlsSession*>(BIO_get_data(bio))->output_.append(bytes, size);
      return size;
    });
    BIO_meth_set_ctrl(method, [](BIO*, int command, long, void*) -> long {
      return command == BIO_CTRL_FLUSH ? 1 : 0;
    });
    return method;
  }();
  BIO* bio = BIO_new(kMethod);
  CHECK(ssl_ != nullptr && bio != nullptr);
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl_, bio, bio);
  if (host.empty()) {
    SSL_set_accept_state(ssl_);
    return;
  }
  SSL_set_connect_state(ssl_);
  ASN1_OCTET_STRING* numeric = a2i_IPADDRESS(host.c_str());
  if (numeric == nullptr) SSL_set_tlsext_host_name(ssl_, host.c_str());
  ASN1_OCTET_STRING_free(numeric);
  if (context.trust_ == TlsContext::Trust::kIssuerAndName)
    CHECK(SSL_set1_host(ssl_, host.c_str()) == 1);
}

TlsSession::~TlsSession() { SSL_free(ssl_); }

Error TlsSession::Failure() const {
  const std::string_view reason = LastReason();
  const auto verdict = SSL_get_verify_result(ssl_);
  const SqlState code =
      established_ ? sqlstate::kConnectionFailure : sqlstate::kInvalidAuthorization;
  if (verdict == X509_V_OK || SSL_get_verify_mode(ssl_) == SSL_VERIFY_NONE)
    return Error(code, "TLS failed: {}", reason);
  return Error(code, "the certificate is not trusted: {}", X509_verify_cert_error_string(verdict));
}

Status TlsSession::Receive(std::string_view bytes, std::string& plain) {
  input_ = bytes;
  ERR_clear_error();
  char record[kRecordBytes];
  int size = 0;
  while ((size = SSL_read(ssl_, record, sizeof record)) > 0) plain.append(record, size);
  input_ = {};
  established_ = established_ || SSL_is_init_finished(ssl_) == 1;
  const int outcome = SSL_get_error(ssl_, size);
  if (outcome == SSL_ERROR_WANT_READ || outcome == SSL_ERROR_ZERO_RETURN) return Ok();
  return Failure();
}

Status TlsSession::Send(std::string_view plain) {
  constexpr size_t kBytesOfFraming = 32;
  ERR_clear_error();
  output_.reserve(output_.size() + plain.size() +
                  (plain.size() / kRecordBytes + 1) * kBytesOfFraming);
  size_t written = 0;
  if (SSL_write_ex(ssl_, plain.data(), plain.size(), &written) == 1) return Ok();
  return Failure();
}

void TlsSession::SayGoodbye() {
  if (established()) SSL_shutdown(ssl_);
  ERR_clear_error();
}

std::string TlsSession::TakeOutput() { return std::exchange(output_, {}); }

bool TlsSession::heard_goodbye() const {
  return (SSL_get_shutdown(ssl_) & SSL_RECEIVED_SHUTDOWN) != 0;
}

std::string TlsSession::SharedKey() const {
  constexpr std::string_view kLabel = "EXPORTER-Channel-Binding";
  std::string key(kDigestBytes, '\0');
  const bool exported =
      SSL_export_keying_material(ssl_, reinterpret_cast<unsigned char*>(key.data()), key.size(),
                                 kLabel.data(), kLabel.size(), nullptr, 0, 0) == 1;
  return exported ? key : UnguessableBytes(kDigestBytes);
}

std::string TlsSession::CertificateHash() const {
  X509* certificate = SSL_get_certificate(ssl_);
  int algorithm = NID_undef;
  if (certificate == nullptr ||
      X509_get_signature_info(certificate, &algorithm, nullptr, nullptr, nullptr) != 1) {
    return "";
  }
  const bool weak = algorithm == NID_md5 || algorithm == NID_sha1;
  const EVP_MD* digest = weak ? EVP_sha256() : EVP_get_digestbynid(algorithm);
  unsigned char hash[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (digest == nullptr || X509_digest(certificate, digest, hash, &size) != 1) return "";
  return {reinterpret_cast<const char*>(hash), size};
}

}  // namespace colonnade::net
